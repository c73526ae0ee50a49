"""PyTorch as the oracle. This also shows that the benchmark's peer does the same work as we do."""

import jax
import numpy as np
import optax
import pytest

from classicnets.data.preprocessing import Preprocessing
from classicnets.layers import Lrn, Network
from classicnets.models.alexnet import alexnet
from classicnets.models.lenet import lenet
from classicnets.ops.backends import CPU
from classicnets.ops.compute import Compute
from classicnets.settings import Momentum, OptimizerSettings
from classicnets.training.optimizers import optimizer
from tests.helpers import noise_split, normal, relative_error

pytestmark = pytest.mark.slow


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def peers(torch):
    from benchmarks import pytorch_peer

    return pytorch_peer


def in_pytorchs_layout(params, rows):
    arrays = {}
    for row in rows:
        if row.name in params:
            kernel = np.array(params[row.name]["kernel"])
            if kernel.ndim == 2 and len(row.input) == 3:
                kernel = kernel.reshape(*row.input, -1).transpose(2, 0, 1, 3).reshape(kernel.shape)
            arrays[f"{row.name}.weight"] = (
                kernel.T if kernel.ndim == 2 else kernel.transpose(3, 2, 0, 1)
            )
            arrays[f"{row.name}.bias"] = np.array(params[row.name]["bias"])
    return arrays


@pytest.mark.parametrize("model", ["lenet", "alexnet"])
def test_logits_and_gradients_match(model, torch, peers, float64):
    network, shape = {
        "lenet": (lenet(10), (28, 28, 1)),
        "alexnet": (alexnet(1000, dropout=0), (227, 227, 3)),
    }[model]
    x, labels = 60 * normal(2, *shape).astype(float), np.array([3, 7])  # large enough for LRN
    params = jax.jit(lambda: network.init(jax.random.key(0), shape))()
    rows = network.rows(shape)

    def loss(params, x):
        logits = network.apply(params, x, Compute(CPU, np.dtype("float64")))
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean(), logits

    grads, logits = jax.jit(jax.grad(loss, has_aux=True))(params, x)

    peer = peers.NETWORKS[model]().double().eval()
    weights = {name: torch.from_numpy(w) for name, w in in_pytorchs_layout(params, rows).items()}
    assert not peer.load_state_dict(weights, strict=False).unexpected_keys
    expected = peer(torch.from_numpy(x).permute(0, 3, 1, 2))
    torch.nn.functional.cross_entropy(expected, torch.from_numpy(labels)).backward()

    assert relative_error(logits, expected.detach().numpy()) < 1e-6
    ours = in_pytorchs_layout(grads, rows)
    for name, weight in peer.named_parameters():
        assert relative_error(ours[name], weight.grad.numpy()) < 1e-5, name


@pytest.mark.parametrize("size", [4, 5])
def test_lrn_is_pytorchs_with_alpha_times_the_size(size, torch):

    x = 100 * normal(2, 3, 3, 9)
    ours = Network({"norm": Lrn(size)}).apply({}, jax.numpy.asarray(x), Compute(CPU))
    channels_first = torch.from_numpy(x).permute(0, 3, 1, 2)
    theirs = torch.nn.functional.local_response_norm(channels_first, size, size * 1e-4, 0.75, 2)
    assert relative_error(ours, theirs.permute(0, 2, 3, 1).numpy()) < 1e-6


def test_pytorchs_form_of_sgd_is_pytorchs(torch):
    settings = OptimizerSettings(form=Momentum.pytorch, weight_decay=0.1, clip_norm=2.0)
    params = {"layer": {"kernel": normal(6)}}
    state = optimizer(settings, 0.0).init(params)
    weight = torch.nn.Parameter(torch.from_numpy(normal(6)))
    peer = torch.optim.SGD([weight], 1, momentum=0.9, weight_decay=0.1)
    for step, rate in enumerate([0.1, 0.3, 0.05, 0.2, 0.01]):
        updates, state = optimizer(settings, rate).update(
            {"layer": {"kernel": normal(6, seed=step)}}, state, params
        )
        params = optax.apply_updates(params, updates)
        weight.grad, peer.param_groups[0]["lr"] = torch.from_numpy(normal(6, seed=step)), rate
        torch.nn.utils.clip_grad_norm_([weight], 2.0)
        peer.step()
    assert relative_error(params, weight.detach().numpy()) < 1e-5


@pytest.mark.parametrize("size", [11, 50])
def test_resizing_is_antialiased_bilinear(size, torch):
    images = noise_split(2, shape=(28, 28, 3)).images
    ours = Preprocessing(size, size, (0.0,) * 3, (1.0,) * 3)(images)
    channels_first = torch.from_numpy(images).float().permute(0, 3, 1, 2)
    theirs = torch.nn.functional.interpolate(channels_first, size, mode="bilinear", antialias=True)
    assert relative_error(ours, theirs.permute(0, 2, 3, 1).numpy()) < 1e-5
