"""Dropout, as the AlexNet paper has it and as libraries do."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array

from classicnets.layers.base import Context, Layer, Shape


class Dropout(Layer):
    """Zero each unit with probability `rate` in training, and scale by 1 - `rate` otherwise.

    If `inverted`, training divides by 1 - `rate` instead.
    """

    rate: float = 0.5
    inverted: bool = False

    def __call__(self, x: Array, context: Context) -> Array:
        if context.keys is None:
            return x if self.inverted else x * (1 - self.rate)
        kept = self.mask(context.ops.leave(x).shape[1:], context.keys)
        return jnp.where(context.ops.enter(kept), x / (1 - self.rate) if self.inverted else x, 0)

    @nn.nowrap
    def mask(self, shape: Shape, keys: Array) -> Array:
        return jax.vmap(lambda key: jax.random.bernoulli(key, 1 - self.rate, shape))(keys)
