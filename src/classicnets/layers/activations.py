"""Pointwise non-linearities."""

import jax
from jaxtyping import Array

from classicnets.layers.base import Context, Layer


class Relu(Layer):
    def __call__(self, x: Array, context: Context) -> Array:
        return context.ops.relu(x)


class Tanh(Layer):
    def __call__(self, x: Array, context: Context) -> Array:
        return jax.nn.tanh(x)


class Sigmoid(Layer):
    def __call__(self, x: Array, context: Context) -> Array:
        return jax.nn.sigmoid(x)


class ScaledTanh(Layer):
    """LeNet-5's 1.7159 tanh(2x / 3), which maps 1 to 1."""

    AMPLITUDE, SLOPE = 1.7159, 2 / 3

    def __call__(self, x: Array, context: Context) -> Array:
        return self.AMPLITUDE * jax.nn.tanh(self.SLOPE * x)
