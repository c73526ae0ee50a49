"""Local response normalisation from shifted slices, with its gradient worked out by hand."""

import functools
import operator
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from classicnets.ops.cpu import Maps
from classicnets.ops.cpu.fusion import unfused
from classicnets.ops.geometry import Response

Stacks = Float[Array, "stack channel batch"]


def lrn(x: Maps, response: Response, groups: int) -> Maps:
    return _lrn(response, x.reshape(-1, x.shape[2] // groups, x.shape[3])).reshape(x.shape)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _lrn(response: Response, x: Stacks) -> Stacks:
    return unfused(lambda x: x * _scales(response, x)[0], x)


def _backward(response: Response, x: Stacks, dy: Stacks) -> tuple[Stacks]:
    """dx = dy s - 2 alpha beta x sum(dy x s / d), with d the denominator and s = d^-beta.

    Computing s again is faster than keeping it in memory.
    """

    def influence(x: Stacks, dy: Stacks) -> Stacks:
        scale, inverse = _scales(response, x)
        return dy * x * scale * inverse

    def gradient(x: Stacks, dy: Stacks, influences: Stacks) -> Stacks:
        neighbours = _window_sum(influences, *reversed(response.reach))
        return dy * _scales(response, x)[0] - 2 * response.alpha * response.beta * x * neighbours

    return (unfused(gradient, x, dy, unfused(influence, x, dy)),)


_lrn.defvjp(lambda response, x: (_lrn(response, x), x), _backward)


def _scales(response: Response, x: Stacks) -> tuple[Stacks, Stacks]:
    """The denominator to the powers -beta and -1."""
    root = lax.rsqrt(response.k + response.alpha * _window_sum(x * x, *response.reach))
    # `pow` is several times slower than a square root, and nearly every network has beta = 3/4.
    scale = root * jnp.sqrt(root) if response.beta == 0.75 else root ** (2 * response.beta)
    return scale, root * root


def _window_sum(x: Stacks, before: int, after: int) -> Stacks:
    count = x.shape[1]
    shifted = (
        lax.pad(x, jnp.zeros((), x.dtype), ((0, 0, 0), (-shift, shift, 0), (0, 0, 0)))
        for shift in range(-min(before, count - 1), min(after, count - 1) + 1)
    )
    return functools.reduce(operator.add, shifted)
