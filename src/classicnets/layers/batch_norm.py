"""Batch normalisation (Ioffe and Szegedy, 2015), with PyTorch's constants."""

import math

import flax.linen as nn
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array

from classicnets.layers.base import STATISTICS, Context, Layer


class BatchNorm(Layer):
    """y = scale * (x - mean) / sqrt(variance + epsilon) + bias, for each channel.

    While the layer learns, those are the statistics of the whole batch, on all devices, and the
    stored ones move `momentum` of the way towards them. Otherwise the stored ones serve.
    """

    momentum: float = 0.1
    epsilon: float = 1e-5

    @nn.compact
    def __call__(self, x: Array, context: Context) -> Array:
        axis = context.ops.channel_axis_of(x)
        others = tuple(n for n in range(x.ndim) if n != axis)
        shape = (x.shape[axis],)
        scale = self.param("scale", nn.initializers.ones, shape, jnp.float32)
        bias = self.param("bias", nn.initializers.zeros, shape, jnp.float32)
        stored_mean = self.variable(STATISTICS, "mean", jnp.zeros, shape, jnp.float32)
        stored_variance = self.variable(STATISTICS, "variance", jnp.ones, shape, jnp.float32)
        mean, variance = stored_mean.value, stored_variance.value
        wide = x.astype(jnp.promote_types(x.dtype, jnp.float32))

        def over_batch(values: Array) -> Array:
            own = values.mean(others)
            return lax.pmean(own, context.batch_axis) if context.batch_axis else own

        if context.learns:
            mean = over_batch(wide)
            variance = over_batch((wide - jnp.expand_dims(mean, others)) ** 2)
            count = math.prod(x.shape[n] for n in others)
            count *= lax.axis_size(context.batch_axis) if context.batch_axis else 1
            unbiased = variance * (count / max(1, count - 1))
            for stored, value in ((stored_mean, mean), (stored_variance, unbiased)):
                stored.value += (self.momentum * (value - stored.value)).astype(stored.value.dtype)
        gain = scale * lax.rsqrt(variance + self.epsilon)
        mean, gain, bias = (jnp.expand_dims(values, others) for values in (mean, gain, bias))
        return ((wide - mean) * gain + bias).astype(x.dtype)
