import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from classicnets import UserError
from classicnets.layers import AvgPool, Conv, Dense, Dropout, Lrn, MaxPool, Network, Sigmoid, Tanh
from classicnets.layers.table import from_table, to_table
from classicnets.ops.backends import CPU, LAX
from classicnets.ops.compute import Compute
from tests.helpers import normal, relative_error

MIXED = Network({
    "conv": Conv(6, 3, stride=2, pad=(0, 1), groups=2, bias=0.5), "tanh": Tanh(),
    "drop": Dropout(0.3), "norm": Lrn(3, alpha=0.5), "mean": AvgPool(2, 1), "max": MaxPool(3, 2, 1),
    "hidden": Dense(7), "sigmoid": Sigmoid(), "output": Dense(3),
})  # fmt: skip


def test_both_layouts_give_the_same_training_output_from_the_same_weights():
    x, keys = normal(5, 12, 10, 4), jax.random.split(jax.random.key(1), 5)
    params = jax.jit(lambda: MIXED.init(jax.random.key(0), x.shape[1:]))()
    apply = jax.jit(MIXED.apply, static_argnums=2)
    tuned, plain = (apply(params, x, Compute(ops), keys) for ops in (CPU, LAX))
    assert tuned.shape == (5, 3)
    assert relative_error(tuned, plain) < 1e-5


def test_the_shapes_that_layers_declare_are_the_ones_they_give():
    shape = (12, 10, 4)
    params = MIXED.param_shapes(shape)
    for count, row in enumerate(MIXED.rows(shape), 1):
        head = Network(dict(list(MIXED.layers.items())[:count]))
        y = jax.eval_shape(
            jax.jit(head.apply, static_argnums=2), params, normal(2, *shape), Compute(CPU)
        )
        assert y.shape == (2, *row.output)


def test_a_table_survives_json():
    assert from_table(json.loads(json.dumps(to_table(MIXED)))).layers == MIXED.layers


@pytest.mark.parametrize("ops", [CPU, LAX])
def test_dense_layers_flatten_height_then_width_then_channel(ops):
    x = np.arange(24.0).reshape(2, 2, 2, 3)
    params = {"dense": {"kernel": np.eye(12), "bias": np.zeros(12)}}
    y = Network({"dense": Dense(12)}).apply(params, jnp.asarray(x), Compute(ops))
    np.testing.assert_array_equal(y, x.reshape(2, 12))


def test_dropout_keeps_values_in_training_and_scales_them_otherwise():
    network, ones = Network({"drop": Dropout(0.25)}), jnp.ones((4, 5000))
    trained = network.apply({}, ones, Compute(), jax.random.split(jax.random.key(0), 4))
    assert set(np.unique(trained)) == {0, 1}
    assert float(trained.mean()) == pytest.approx(0.75, abs=0.01)
    np.testing.assert_array_equal(network.apply({}, ones, Compute()), 0.75)


def test_two_dropout_layers_draw_different_masks():
    network = Network({"a": Dropout(), "b": Dropout()})
    y = network.apply({}, jnp.ones((1, 10000)), Compute(), jax.random.key(0)[None])
    assert float(y.mean()) == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ({"c": Conv(4, 3, groups=2)}, "c cannot split 3 channels into 2 groups"),
        ({"c": Conv(4, 3, groups=3)}, "c cannot split 4 kernels into 3 groups"),
        ({"d": Dense(4), "p": MaxPool(2, 2)}, "p needs maps"),
        ({"p": MaxPool(2, 2, pad=2)}, "p has windows that would hold only padding"),
        (
            {"p": MaxPool(2, 2), "c": Conv(1, 5)},
            "c gets a 4x4 map for its 5x5 window. .* 10 or more",
        ),
    ],
)
def test_a_layer_that_does_not_fit_is_named(layers, message):
    with pytest.raises(UserError, match=message):
        Network(layers).check((8, 8, 3))
