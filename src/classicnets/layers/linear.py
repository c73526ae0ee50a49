"""The layers that have weights."""

import math

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array

from classicnets.errors import require
from classicnets.layers.base import Context, Layer, Shape, make_window, require_maps, slide
from classicnets.ops.geometry import Window


class Conv(Layer):
    """The kernel is (height, width, inputs of a group, features) on every device.

    Weights start normal with deviation `std` (None: He's sqrt(2 / fan-in)), biases at `bias`.
    """

    features: int
    kernel: int
    stride: int = 1
    pad: int | tuple[int, int] = 0
    groups: int = 1
    std: float | None = None
    bias: float = 0.0

    @property
    def window(self) -> Window:
        return make_window(self.kernel, self.stride, self.pad)

    @nn.compact
    def __call__(self, x: Array, context: Context) -> Array:
        inputs = x.shape[context.ops.channel_axis] // self.groups
        kernel, bias = _weights(self, (self.kernel, self.kernel, inputs, self.features), x)
        y = context.ops.conv(x, kernel, self.window, self.groups)
        return y + context.ops.per_channel(bias)

    @nn.nowrap
    def output_shape(self, shape: Shape) -> Shape:
        require_maps(shape, self.groups)
        require(
            self.features % self.groups == 0,
            f"cannot split {self.features} kernels into {self.groups} groups",
        )
        return (*slide(self.window, shape), self.features)


class Dense(Layer):
    """Flattens maps in (height, width, channel) order. `std` and `bias` are as in `Conv`."""

    features: int
    std: float | None = None
    bias: float = 0.0

    @nn.compact
    def __call__(self, x: Array, context: Context) -> Array:
        x = context.ops.leave(x)
        x = x.reshape(len(x), -1)
        kernel, bias = _weights(self, (x.shape[1], self.features), x)
        return jnp.matmul(x, kernel, precision="highest") + bias

    @nn.nowrap
    def output_shape(self, shape: Shape) -> Shape:
        return (self.features,)


def _weights(layer: Conv | Dense, shape: Shape, x: Array) -> tuple[Array, Array]:
    """The layer's kernel and bias: kept in float32, and used in the format of `x`."""
    std = math.sqrt(2 / math.prod(shape[:-1])) if layer.std is None else layer.std
    kernel = layer.param("kernel", nn.initializers.normal(std), shape, jnp.float32)
    bias = layer.param("bias", nn.initializers.constant(layer.bias), shape[-1:], jnp.float32)
    return kernel.astype(x.dtype), bias.astype(x.dtype)
