import jax
import numpy as np
import optax
import pytest

from classicnets import TrainingWarning, UserError
from classicnets.models.alexnet import Init, alexnet
from classicnets.models.lenet import lenet
from classicnets.ops.backends import CPU, LAX
from classicnets.ops.compute import Compute
from classicnets.training.running import run
from classicnets.training.trainer import Trainer
from tests.helpers import make_job, memorises, normal, relative_error, sample_of

LENET = {
    "c1": ((28, 28, 6), 156), "a1": ((28, 28, 6), 0), "s2": ((14, 14, 6), 0),
    "c3": ((10, 10, 16), 2_416), "a3": ((10, 10, 16), 0), "s4": ((5, 5, 16), 0),
    "c5": ((1, 1, 120), 48_120), "a5": ((1, 1, 120), 0),
    "f6": ((84,), 10_164), "a6": ((84,), 0),
    "output": ((10,), 850),
}  # fmt: skip
ALEXNET = {
    "conv1": ((55, 55, 96), 34_944), "relu1": ((55, 55, 96), 0),
    "norm1": ((55, 55, 96), 0), "pool1": ((27, 27, 96), 0),
    "conv2": ((27, 27, 256), 307_456), "relu2": ((27, 27, 256), 0),
    "norm2": ((27, 27, 256), 0), "pool2": ((13, 13, 256), 0),
    "conv3": ((13, 13, 384), 885_120), "relu3": ((13, 13, 384), 0),
    "conv4": ((13, 13, 384), 663_936), "relu4": ((13, 13, 384), 0),
    "conv5": ((13, 13, 256), 442_624), "relu5": ((13, 13, 256), 0), "pool5": ((6, 6, 256), 0),
    "fc6": ((4096,), 37_752_832), "relu6": ((4096,), 0), "drop6": ((4096,), 0),
    "fc7": ((4096,), 16_781_312), "relu7": ((4096,), 0), "drop7": ((4096,), 0),
    "fc8": ((1000,), 4_097_000),
}  # fmt: skip


@pytest.mark.parametrize(
    ("network", "shape", "table", "parameters"),
    [(lenet(10), (28, 28, 1), LENET, 61_706), (alexnet(1000), (227, 227, 3), ALEXNET, 60_965_224)],
)
def test_every_layer_has_its_papers_shape_and_count(network, shape, table, parameters):
    rows = network.rows(shape)
    assert [(row.name, (row.output, row.parameters)) for row in rows] == list(table.items())
    assert sum(row.parameters for row in rows) == parameters


def test_alexnet_normalises_each_tower_apart():
    assert [alexnet(10).layers[name].groups for name in ("norm1", "norm2")] == [2, 2]


def test_the_papers_initialisation_is_literal():
    params = jax.jit(lambda: alexnet(10, init=Init.paper).init(jax.random.key(0), (67, 67, 3)))()
    for name, arrays in params.items():
        assert np.std(np.asarray(arrays["kernel"])) == pytest.approx(0.01, rel=0.02)
        np.testing.assert_array_equal(
            arrays["bias"], name in ("conv2", "conv4", "conv5", "fc6", "fc7")
        )


@pytest.mark.parametrize(
    ("network", "shape"),
    [(lenet(10), (28, 28, 1)), pytest.param(alexnet(10), (99, 99, 3), marks=pytest.mark.slow)],
)
def test_tuned_and_plain_networks_have_the_same_gradients(network, shape, float64):
    x, keys = normal(8, *shape), jax.random.split(jax.random.key(1), 8)
    params = jax.jit(lambda: network.init(jax.random.key(0), shape))()

    def gradient(ops):
        def loss(params, x):
            logits = network.apply(params, x, Compute(ops, np.dtype("float64")), keys)
            return optax.softmax_cross_entropy_with_integer_labels(logits, np.arange(8)).mean()

        return jax.jit(jax.grad(loss))(params, x)

    tuned, plain = gradient(CPU), gradient(LAX)
    for name in plain:
        assert relative_error(tuned[name], plain[name]) < 1e-6, name


@pytest.mark.parametrize(
    ("overrides", "least", "most"),
    [("model.init=paper", 10, 100), ("model.init=he", 0.8, 1.2), ("model.pixels=unit", 0.1, 0.5)],
)
def test_the_input_scale_follows_the_initialisation(overrides, least, most):
    job = make_job(f"model=alexnet {overrides}")
    batch = jax.jit(job.augmentation)(
        job.dataset.train.images[:16], jax.random.split(jax.random.key(0), 16)
    )
    assert least < batch.std() < most


def test_the_papers_initialisation_warns_of_unit_scale_pixels():
    with pytest.warns(TrainingWarning, match="0 to 255 scale"):
        make_job("model=alexnet model.init=paper model.pixels=unit")


@pytest.mark.parametrize(
    ("model", "size", "least"),
    [("alexnet", 28, 67), ("alexnet", 32, 67), ("alexnet", 64, 67), ("lenet", 27, 28)],
)
def test_too_small_an_input_is_refused_before_the_data_is_read(model, size, least):
    with pytest.raises(UserError, match=rf"too small.*model.size to {least} or more") as error:
        make_job(f"model={model} model.size={size} data=mnist data.path=nowhere")
    assert "\n" not in str(error.value)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "size"),
    [("lenet", 28), ("lenet", 32), ("lenet", 64), ("lenet", 224), ("alexnet", 224)],
)
def test_other_input_sizes_train(model, size):
    overrides = f"model={model} model.size={size} train.steps=2 train.batch_size=8"
    assert run(make_job(overrides, sample_of(32))).loss < 5


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize(
    "model", ["model=lenet", pytest.param("model=alexnet model.size=67", marks=pytest.mark.long)]
)
def test_the_default_initialisation_memorises_64_images(model, seed):
    job = make_job(f"{model} seed={seed} train.steps=300 train.batch_size=32", sample_of(64))
    assert memorises(Trainer(job))


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.parametrize(
    "option", ["model.activation=tanh", "model.activation=sigmoid", "model.pooling=average"]
)
def test_lenets_options_learn_under_its_defaults(option):
    assert run(make_job(option)).validation.accuracy > 0.6


@pytest.mark.slow
def test_lenet_reaches_99_percent_on_mnist(real_data):
    result = run(make_job(f"data=mnist data.path='{real_data / 'mnist'}'"))
    assert result.examples == 10_000
    assert result.accuracy >= 0.99
