import jax
import jax.numpy as jnp
import numpy as np
import pytest

from classicnets.layers import (
    BatchNorm,
    Conv,
    Dense,
    Dropout,
    GlobalAvgPool,
    Local,
    Network,
    SpatialLrn,
)
from classicnets.ops.backends import CPU, LAX
from classicnets.ops.compute import Compute
from tests.helpers import fresh_params, make_job, normal, relative_error, weights_after

pytestmark = pytest.mark.parametrize("ops", [CPU, LAX], ids=["auto", "lax"])


def test_a_local_layer_has_a_kernel_for_each_place(ops):
    network, x = Network({"local": Local(4, 3, pad=1, bias=0.5)}), normal(2, 3, 5, 2)
    params = fresh_params(network, x.shape[1:])
    padded, y = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]), network.apply(params, x, Compute(ops))
    for i, j in np.ndindex(3, 5):
        window = padded[:, i : i + 3, j : j + 3].reshape(2, -1)
        assert relative_error(y[:, i, j], window @ params["local"]["kernel"][i, j] + 0.5) < 1e-5


def test_spatial_lrn_by_hand(ops):
    y = Network({"norm": SpatialLrn()}).apply({}, jnp.full((1, 5, 5, 2), 100.0), Compute(ops))
    # 25 places at the centre, and 9 in a corner.
    assert [y[0, 2, 2, 0], y[0, 0, 0, 1]] == pytest.approx([100 / 11**0.75, 100 / 4.6**0.75])


def test_global_pooling_takes_each_maps_mean(ops):
    x = normal(2, 3, 4, 5)
    y = Network({"pool": GlobalAvgPool()}).apply({}, x, Compute(ops))
    assert relative_error(y, x.mean(axis=(1, 2))) < 1e-6


def test_inverted_dropout_scales_in_training_alone(ops):
    network, ones = Network({"drop": Dropout(0.75, inverted=True)}), jnp.ones((1, 100))
    assert set(np.unique(network.apply({}, ones, Compute(ops), jax.random.key(0)[None]))) == {0, 4}
    np.testing.assert_array_equal(network.apply({}, ones, Compute(ops)), 1)


def test_batch_norm_by_hand(ops):
    network, x = Network({"bn": BatchNorm()}), jnp.float32([1, 5]).reshape(2, 1, 1, 1)
    params, keys = fresh_params(network, (1, 1, 1)), jax.random.split(jax.random.key(0))
    y, statistics = network.forward(params, x, Compute(ops), keys)
    assert y.ravel().tolist() == pytest.approx([-1, 1], rel=1e-4)
    assert [x.item() for x in statistics["bn"].values()] == pytest.approx([0.3, 0.9 + 0.8])
    y, statistics = network.forward(params, x, Compute(ops), keys, frozen={"bn"})
    assert (y.ravel().tolist(), statistics) == (pytest.approx([1, 5], rel=1e-4), {})


def test_batch_norm_measures_the_whole_batch_on_any_number_of_devices(ops):
    network = Network({"conv": Conv(4, 5, 4), "bn": BatchNorm(), "output": Dense(10)})
    overrides = f"train.batch_size=4 ops={'auto' if ops is CPU else 'lax'} parallel.devices="
    one, four = (weights_after(make_job(f"{overrides}{n}", network=network)) for n in (1, 4))
    assert relative_error(four["bn"], one["bn"]) < 1e-5
    assert relative_error(four, one) < 1e-5
