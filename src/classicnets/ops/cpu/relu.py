"""A ReLU whose gradient keeps one byte of each number."""

import jax
import jax.numpy as jnp
from jaxtyping import Array

from classicnets.ops.cpu.fusion import unfused


@jax.custom_jvp
def relu(x: Array) -> Array:
    return jnp.maximum(x, 0)


@relu.defjvp
def _tangent(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    # Left to itself, XLA would keep the whole input, and compare it in the backward pass.
    y, positive = unfused(lambda x: (relu(x), x > 0), *primals)
    return y, jnp.where(positive, *tangents, 0)
