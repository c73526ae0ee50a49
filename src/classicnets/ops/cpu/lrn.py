"""Local response normalisation from shifted slices, with its gradient worked out by hand."""

import functools
import operator
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from classicnets.ops.cpu import Maps
from classicnets.ops.cpu.fusion import stored
from classicnets.ops.geometry import Response

Stacks = Float[Array, "stack channel batch"]


def lrn(x: Maps, response: Response, groups: int) -> Maps:
    return _lrn(response, x.reshape(-1, x.shape[2] // groups, x.shape[3])).reshape(x.shape)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _lrn(response: Response, x: Stacks) -> Stacks:
    return _forward(response, x)[0]


def _forward(response: Response, x: Stacks) -> tuple[Stacks, tuple[Stacks, Stacks]]:
    """With q the denominator to the power -1/4, all else takes only products."""
    x = stored(x)
    energy = _window_sum(x * x, *response.reach)
    q = stored(lax.rsqrt(jnp.sqrt(response.k + response.alpha * energy)))
    return x * _scale(response, q), (x, q)


def _backward(response: Response, saved: tuple[Stacks, Stacks], dy: Stacks) -> tuple[Stacks]:
    """dx = dy s - 2 alpha beta x sum(dy s x / d), with d the denominator and s = d^-beta."""
    x, q, dy = stored((*saved, dy))
    scaled = dy * _scale(response, q)
    neighbours = _window_sum(scaled * x * q**4, *reversed(response.reach))
    return (scaled - 2 * response.alpha * response.beta * x * neighbours,)


_lrn.defvjp(_forward, _backward)


def _scale(response: Response, q: Stacks) -> Stacks:
    # `pow` is many times slower than a product, and nearly every network has beta = 3/4.
    return q**3 if response.beta == 0.75 else q ** (4 * response.beta)


def _window_sum(x: Stacks, before: int, after: int) -> Stacks:
    count = x.shape[1]
    shifted = (
        lax.pad(x, jnp.zeros((), x.dtype), ((0, 0, 0), (-shift, shift, 0), (0, 0, 0)))
        for shift in range(-min(before, count - 1), min(after, count - 1) + 1)
    )
    return functools.reduce(operator.add, shifted)
