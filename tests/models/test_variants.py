from functools import partial

import jax
import numpy as np
import optax
import pytest

from classicnets.layers import Dropout, Lrn, MaxPool, SpatialLrn, Tanh
from classicnets.ops.compute import Compute
from tests.helpers import fresh_params, make_network, normal


def layers_of(overrides):
    return make_network(overrides)[0].layers


@pytest.mark.parametrize(
    ("switch", "name", "layer"),
    [
        ("activation=tanh", "relu4", Tanh()),
        ("lrn=none", "norm1", None),
        ("lrn_across_towers=true", "norm2", Lrn(groups=1)),
        ("lrn_k=1", "norm2", Lrn(k=1, groups=2)),
        ("overlap=false", "pool5", MaxPool(2, 2)),
        ("inverted_dropout=true", "drop7", Dropout(0.5, inverted=True)),
        ("removed=conv4", "conv4", None),
    ],
)
def test_a_switch_of_alexnet_changes_its_layer(switch, name, layer):
    assert layers_of(f"model.{switch}").get(name) == layer != layers_of("")[name]


@pytest.mark.parametrize(
    ("overrides", "order"),
    [
        ("model.lrn=after_pool", "conv1 relu1 pool1 norm1 conv2 relu2 pool2 norm2 conv3"),
        ("model=alexnet_2012", "conv1 norm1 pool1 relu1 conv2 relu2 norm2 spatial2 pool2 conv3"),
    ],
)
def test_the_order_of_the_first_blocks(overrides, order):
    assert " ".join(layers_of(overrides)).startswith(order)


@pytest.mark.parametrize(
    ("switch", "millions"),
    [("towers=merged", 62.378344), ("towers=one", pytest.approx(59.8, abs=0.05))],
)
def test_one_tower_has_the_published_size(switch, millions):
    network, shape = make_network(f"model.{switch}")
    assert sum(row.parameters for row in network.rows(shape)) / 1e6 == millions


@pytest.mark.parametrize(
    ("switch", "fewer"),
    [
        ("towers=two", 25 * 32 * 64),
        ("towers=one", 76 * 32 + 25 * (64 * 64 - 32 * 32) + 32 + 36 * 9 * 32 * 32),
        ("removed=conv2", 25 * 64 * 64 + 64),
        ("removed=local3", 36 * (9 * 32 * 32 + 32)),
        ("dropout=0.5", 0),
    ],
)
def test_a_switch_of_cifar_net_takes_away_what_hand_arithmetic_says(switch, fewer):
    network, shape = make_network(f"model=cifar_net model.{switch}", 10)
    assert sum(row.parameters for row in network.rows(shape)) == 1_116_490 - fewer
    assert ("drop4" in network.layers) == ("dropout" in switch)


@pytest.mark.parametrize("removed", ["conv2", "conv3", "conv4"])
def test_the_head_is_the_same_without_a_middle_layer(removed):
    network, shape = make_network(f"model.removed={removed}")
    assert {row.name: row.input for row in network.rows(shape)}["fc6"] == (6, 6, 256)


def test_the_copies_have_their_own_constants():
    run, caffe = layers_of("model=alexnet_2012"), layers_of("model=alexnet_caffe")
    assert (run["norm1"], caffe["norm1"]) == (Lrn(5, 2, 2e-5, 0.75, 2), Lrn(5, 1, 2e-5, 0.75, 1))
    assert run["spatial2"] == SpatialLrn(5, 1, 1e-3 / 25, 0.75)
    assert [run[f"conv{n}"].std for n in range(1, 6)] == [0.01, 0.01, 0.03, 0.03, 0.03]
    assert (caffe["fc6"].std, caffe["fc6"].bias, caffe["conv3"].bias) == (0.005, 0.1, 0)


def test_224_pixels_are_padded_at_the_right_and_bottom_only():
    assert layers_of("model=alexnet_paper")["conv1"].pad == (0, 3)


def test_vgg19s_signal_reaches_its_first_layer():
    network, shape = make_network("model=vgg19 model.size=32 model.head=small", 10)

    def loss(params):
        logits = partial(network.apply, compute=Compute())(params, normal(2, *shape))
        return optax.softmax_cross_entropy_with_integer_labels(logits, np.arange(2)).mean()

    gradient = jax.jit(jax.grad(loss))(fresh_params(network, shape))
    assert np.linalg.norm(gradient["conv1_1"]["kernel"]) > 0.01
