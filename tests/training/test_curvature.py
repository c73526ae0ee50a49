import jax
import jax.numpy as jnp
import numpy as np
import pytest

from classicnets import UserError
from classicnets.layers import Conv, Dense, Network, Rbf, ScaledTanh
from classicnets.ops.compute import Compute
from classicnets.training.curvature import curvature
from classicnets.training.optimizers import Curvature, scale_by_curvature
from classicnets.training.trainer import Trainer
from tests.helpers import fresh_params, make_job, normal, relative_error, sample_of


def test_with_one_path_to_each_output_it_is_the_gauss_newton_diagonal():
    """What the method leaves out are products of two paths."""
    network = Network({
        "hidden": Dense(3), "a": ScaledTanh(), "last": Dense(4), "b": ScaledTanh(),
        "output": Rbf(("#..#", "##..")),
    })  # fmt: skip
    params, x = fresh_params(network, (5,)), jnp.asarray(normal(6, 5))
    jacobian = jax.jacobian(network.split(4)[0].apply)(params, x, Compute())
    expected = jax.tree.map(lambda j: 2 * (j**2).sum(axis=1).mean(axis=0), jacobian)
    assert relative_error(curvature(network, params, x), expected) < 1e-5


def test_a_shared_weight_gets_the_sum_over_its_uses():
    network = Network({"conv": Conv(1, 1), "last": Dense(1), "output": Rbf(("#", "."))})
    params = fresh_params(network, (2, 2, 1))
    params["last"]["kernel"] = np.float32([[1], [-1], [2], [0]])
    diagonal = curvature(network, params, jnp.float32([1, 2, 3, 4]).reshape(1, 2, 2, 1))
    assert diagonal["conv"]["kernel"].item() == 2 * (1 + 4 + 4 * 9)
    assert diagonal["conv"]["bias"].item() == 2 * (1 + 1 + 4)


def test_each_weight_has_its_own_step():
    update = scale_by_curvature(0.02).update
    steps, _ = update({"w": jnp.ones(2)}, Curvature({"w": jnp.array([0, 1.98])}))
    assert steps["w"].tolist() == pytest.approx([50, 0.5])


def test_it_is_estimated_anew_before_each_epoch_and_only_then():
    trainer, estimates = Trainer(make_job("model=lenet5", sample_of(10))), []
    for stop in (1, 10, 11):
        list(trainer.advance(stop))
        estimates.append(jax.tree.map(np.array, trainer.state.optimizer[-1]))
    assert relative_error(estimates[1], estimates[0]) == 0
    assert relative_error(estimates[2], estimates[0]) > 0.01


def test_a_layer_without_a_rule_is_named():
    with pytest.raises(UserError, match="curvature of norm1, norm2"):
        make_job("model=alexnet optimizer=levenberg_marquardt")
