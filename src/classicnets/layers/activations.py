"""Pointwise non-linearities."""

import jax
from jaxtyping import Array

from classicnets.layers.base import Context, Layer


class Relu(Layer):
    def __call__(self, x: Array, context: Context) -> Array:
        return jax.nn.relu(x)


class Tanh(Layer):
    def __call__(self, x: Array, context: Context) -> Array:
        return jax.nn.tanh(x)


class Sigmoid(Layer):
    def __call__(self, x: Array, context: Context) -> Array:
        return jax.nn.sigmoid(x)
