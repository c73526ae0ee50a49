"""Dropout, as the AlexNet paper has it."""

import jax
import jax.numpy as jnp
from jaxtyping import Array

from classicnets.layers.base import Context, Layer


class Dropout(Layer):
    """Zero each unit with probability `rate` in training; scale by 1 - `rate` otherwise."""

    rate: float = 0.5

    def __call__(self, x: Array, context: Context) -> Array:
        if context.keys is None:
            return x * (1 - self.rate)
        shape = context.ops.leave(x).shape[1:]
        kept = jax.vmap(lambda key: jax.random.bernoulli(key, 1 - self.rate, shape))(context.keys)
        return jnp.where(context.ops.enter(kept), x, 0)
