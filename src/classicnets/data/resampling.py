"""Cutting a window of any size out of each image, and distorting it, on the device."""

import math
from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, Real

from classicnets.ops.cpu.fusion import transpose, unfused

Levels = Real[Array, "batch height width channel"]
Pairs = Real[Array, "batch 2"]
"""A number for the vertical axis and one for the horizontal, in an image's true pixels."""


def resample(images: Levels, extents: Pairs, corners: Pairs, lengths: Pairs, size: int) -> Levels:
    """Each image's window, resized to `size` x `size` with Pillow's antialiased bilinear filter.

    As in Pillow, the result is rounded to bytes after each axis.
    """
    batch, _, _, channels = images.shape
    x = images
    for axis in (0, 1):
        # Mixing whole rows vectorises. The transpose brings the next axis to the front.
        canvas = images.shape[1 + axis]
        window = (jnp.float32(pairs[:, axis]) for pairs in (extents, corners, lengths))
        rows, weights = unfused(partial(_taps, canvas, size), *window)
        x = transpose(unfused(_mix, x.reshape(batch * canvas, -1), rows, weights), (0, 2, 1))
    return transpose(x.reshape(batch, channels, size * size), (0, 2, 1)).reshape(
        batch, size, size, channels
    )


def _taps(
    canvas: int, size: int, *window: Float[Array, " batch"]
) -> tuple[Int[Array, "tap batch size"], Float[Array, "tap batch size"]]:
    """The rows that make up each new row, counted through the whole batch, and their weights."""
    extents, starts, lengths = (x[:, None] for x in window)
    kept = jnp.minimum(extents, canvas)
    step = lengths / size * kept / extents
    centres = starts * kept / extents + (jnp.arange(size, dtype=jnp.float32) + 0.5) * step
    reach = jnp.maximum(step, 1)
    taps = jnp.arange(math.ceil(2 * max(1, canvas / size)), dtype=jnp.float32)[:, None, None]
    rows = jnp.floor(centres - reach + 0.5) + taps
    weights = jax.nn.relu(1 - abs(rows + 0.5 - centres) / reach) * ((rows >= 0) & (rows < kept))
    firsts = canvas * jnp.arange(len(extents))[:, None]
    return firsts + jnp.int32(rows).clip(0, canvas - 1), weights / weights.sum(axis=0)


def _mix(x: Array, rows: Array, weights: Array) -> Array:
    taken = (x.at[tap].get(mode="promise_in_bounds") for tap in rows)
    mixed = sum(part * weight[..., None] for part, weight in zip(taken, weights, strict=True))
    return jnp.uint8(mixed + 0.5)


def warp(images: Levels, matrices: Float[Array, "batch 2 2"]) -> Levels:
    """The pixel at (y, x) from the centre is read at matrix @ (y, x). Outside is black."""
    centre = (jnp.float32(images.shape[1:3]) - 1)[:, None, None] / 2
    grid = jnp.indices(images.shape[1:3], jnp.float32) - centre

    def warp_channel(channel: Array, matrix: Array) -> Array:
        places = (matrix[:, :, None, None] * grid).sum(axis=1) + centre
        return jax.scipy.ndimage.map_coordinates(channel, list(places), order=1)

    return jax.vmap(jax.vmap(warp_channel, (2, None), 2))(jnp.float32(images), matrices)
