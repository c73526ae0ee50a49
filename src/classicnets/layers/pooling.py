"""Pooling layers."""

import flax.linen as nn
from jaxtyping import Array

from classicnets.errors import require
from classicnets.layers.base import Context, Layer, Shape, make_window, require_maps, slide
from classicnets.ops.geometry import Window


class Pool(Layer):
    kernel: int
    stride: int
    pad: int | tuple[int, int] = 0

    @property
    def window(self) -> Window:
        return make_window(self.kernel, self.stride, self.pad)

    @nn.nowrap
    def output_shape(self, shape: Shape) -> Shape:
        require(max(self.window.pad) < self.kernel, "has windows that would hold only padding")
        return (*slide(self.window, shape), shape[2])


class MaxPool(Pool):
    def __call__(self, x: Array, context: Context) -> Array:
        return context.ops.max_pool(x, self.window)


class AvgPool(Pool):
    """The mean of each window, in which padding counts as zeros."""

    def __call__(self, x: Array, context: Context) -> Array:
        return context.ops.sum_pool(x, self.window) / self.kernel**2


class GlobalAvgPool(Layer):
    """The mean of each map, as a vector."""

    def __call__(self, x: Array, context: Context) -> Array:
        return context.ops.leave(x).mean(axis=(1, 2))

    @nn.nowrap
    def output_shape(self, shape: Shape) -> Shape:
        require_maps(shape)
        return shape[2:]
