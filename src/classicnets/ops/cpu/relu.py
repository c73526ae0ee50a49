"""A ReLU whose gradient keeps one byte of each number."""

import jax
import jax.numpy as jnp
from jaxtyping import Array

from classicnets.ops.cpu.fusion import stored


@jax.custom_jvp
def relu(x: Array) -> Array:
    return jnp.maximum(x, 0)


@relu.defjvp
def _tangent(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    # Left to itself, XLA would keep the whole input, and compare it in the backward pass.
    y = stored(relu(*primals))
    y, positive = stored((y, y > 0))
    return y, jnp.where(positive, *tangents, 0)
