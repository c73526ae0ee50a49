"""The AlexNet paper's use of two GPUs: each holds half of every layer's kernels.

A tower is the network's own table with halved layers, and an exchange wherever a layer needs the
other tower's maps.
"""

import flax.linen as nn
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array

from classicnets import layers
from classicnets.layers.base import Context, Layer, Shape
from classicnets.layers.network import Network
from classicnets.training.devices import AXIS

EACH_CHANNEL_APART = (
    *(layers.Relu, layers.Tanh, layers.Sigmoid, layers.ScaledTanh, layers.SpatialLrn, layers.Pad),
    *(layers.MaxPool, layers.AvgPool, layers.GlobalAvgPool, layers.BatchNorm, layers.Subsample),
)


class Exchange(Layer):
    """From this tower's half of the channels to all of them."""

    def __call__(self, x: Array, context: Context) -> Array:
        return lax.all_gather(x, AXIS, axis=context.ops.channel_axis_of(x), tiled=True)


class OwnHalf(Layer):
    def __call__(self, x: Array, context: Context) -> Array:
        return _own_half(x, context.ops.channel_axis_of(x))


class HalfDropout(layers.Dropout):
    """Draws the whole layer's mask, so that the run is that of one device."""

    @nn.nowrap
    def mask(self, shape: Shape, keys: Array) -> Array:
        return _own_half(super().mask((*shape[:-1], 2 * shape[-1]), keys), len(shape))


def tower(network: Network, shape: Shape) -> tuple[Network, frozenset[str]]:
    """One device's network, and the layers of which it has half. Both have the others whole."""
    table: dict[str, Layer] = {}
    halved, has_half = set(), False
    for name, layer, _, output in network.walk(shape):
        half, takes_half = _halve(layer, has_half) if output[-1] % 2 == 0 else (None, False)
        if takes_half != has_half:
            table[f"{name} (input)"] = OwnHalf() if takes_half else Exchange()
        has_half = half is not None
        table[name] = layer if half is None else half
        halved |= {name} if has_half else set()
    if has_half:
        table["(output)"] = Exchange()
    return Network(table), frozenset(halved)


def _halve(layer: Layer, has_half: bool) -> tuple[Layer | None, bool]:
    """The layer that gives half of the channels, if there is one, and whether half go into it."""
    groups = getattr(layer, "groups", 1)
    if isinstance(layer, layers.Conv) and groups % 2 == 0:
        return layer.clone(features=layer.features // 2, groups=groups // 2), True
    if isinstance(layer, layers.Lrn) and groups % 2 == 0:
        return layer.clone(groups=groups // 2), True
    if isinstance(layer, layers.Conv | layers.Dense | layers.Local) and groups == 1:
        return layer.clone(features=layer.features // 2), False
    if has_half and isinstance(layer, layers.Dropout):
        return HalfDropout(layer.rate, layer.inverted), True
    if has_half and isinstance(layer, EACH_CHANNEL_APART):
        return layer, True
    return None, False


def _own_half(x: Array, axis: int) -> Array:
    half = x.shape[axis] // 2
    return jnp.asarray(lax.dynamic_slice_in_dim(x, lax.axis_index(AXIS) * half, half, axis))
