"""Cutting a window of any size out of each image, and distorting it, on the device."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Real

Levels = Real[Array, "batch height width channel"]
Pairs = Real[Array, "batch 2"]
"""A number for the vertical axis and one for the horizontal, in an image's true pixels."""


def resample(images: Levels, extents: Pairs, corners: Pairs, lengths: Pairs, size: int) -> Levels:
    """Each image's window, resized to `size` x `size` with Pillow's antialiased bilinear filter."""
    rows, columns = (
        _weights(images.shape[1 + axis], extents[:, axis], corners[:, axis], lengths[:, axis], size)
        for axis in (0, 1)
    )
    batch, height, width, channels = images.shape
    x = rows @ images.reshape(batch, height, -1).astype(jnp.float32)
    x = x.reshape(batch, size, width, channels).transpose(0, 2, 1, 3)
    x = columns @ x.reshape(batch, width, -1)
    return x.reshape(batch, size, size, channels).transpose(0, 2, 1, 3)


def _weights(
    canvas: int, extents: Array, starts: Array, lengths: Array, size: int
) -> Float[Array, "batch size canvas"]:
    extents, starts, lengths = (jnp.float32(x)[:, None, None] for x in (extents, starts, lengths))
    kept = jnp.minimum(extents, canvas)
    step = lengths / size * kept / extents
    outputs, inputs = (jnp.arange(count, dtype=jnp.float32) + 0.5 for count in (size, canvas))
    centres = starts * kept / extents + outputs[:, None] * step
    weights = jax.nn.relu(1 - abs(inputs - centres) / jnp.maximum(step, 1)) * (inputs < kept)
    return weights / weights.sum(axis=2, keepdims=True)


def warp(images: Levels, matrices: Float[Array, "batch 2 2"]) -> Levels:
    """The pixel at (y, x) from the centre is read at matrix @ (y, x). Outside is black."""
    centre = (jnp.float32(images.shape[1:3]) - 1)[:, None, None] / 2
    grid = jnp.indices(images.shape[1:3], jnp.float32) - centre

    def warp_channel(channel: Array, matrix: Array) -> Array:
        places = (matrix[:, :, None, None] * grid).sum(axis=1) + centre
        return jax.scipy.ndimage.map_coordinates(channel, list(places), order=1)

    return jax.vmap(jax.vmap(warp_channel, (2, None), 2))(jnp.float32(images), matrices)
