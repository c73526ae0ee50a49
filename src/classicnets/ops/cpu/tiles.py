"""Cutting maps into tiles, and its transpose, pasting them back.

Both only gather rows. XLA runs that at the speed of a copy, while its scatters, and transposes
that feed a reshape, are several times slower.
"""

import functools
import operator

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from classicnets.ops.cpu import Maps
from classicnets.ops.cpu.fusion import unfused
from classicnets.ops.cpu.plans import Tiling

Tiles = Float[Array, "entry entry group phase phase channel tile tile batch"]


def cut(x: Maps, rows: Tiling, columns: Tiling, groups: int) -> Tiles:
    height, width, channels, batch = x.shape
    if rows.is_whole and columns.is_whole:
        return x.reshape(height, width, groups, 1, 1, -1, 1, 1, batch)

    def offsets(tiling: Tiling, step: int) -> np.ndarray:
        inside = (tiling.positions >= 0) & (tiling.positions < tiling.size)
        return np.where(inside, tiling.positions * step, -1)

    row = np.expand_dims(offsets(rows, width * channels), (1, 2, 4, 5, 7))
    column = np.expand_dims(offsets(columns, channels), (0, 2, 3, 5, 6))
    channel = np.arange(channels).reshape(groups, 1, 1, -1, 1, 1)
    shape = (*np.broadcast_shapes(row.shape, column.shape, channel.shape), batch)
    flat = unfused(lambda x: _gather(x, row, column, channel).reshape(-1, batch), x)
    return flat.reshape(shape)


def paste(tiles: Tiles, rows: Tiling, columns: Tiling) -> Maps:
    """Put each entry back where `cut` found it; entries that overlap add up."""
    if rows.is_whole and columns.is_whole:
        return tiles.reshape(rows.size, columns.size, -1, tiles.shape[-1])
    places = tiles.shape[:-1]
    steps = np.cumprod((1, *places[:0:-1]))[::-1]
    channels = (np.arange(places[2])[:, None] * steps[2] + np.arange(places[5]) * steps[5]).ravel()
    layers = (
        _gather(tiles, row[:, None, None], column[:, None], channels)
        for row in _sources(rows, steps[[0, 3, 6]])
        for column in _sources(columns, steps[[1, 4, 7]])
    )
    return functools.reduce(operator.add, layers)


def _sources(tiling: Tiling, steps: np.ndarray) -> Int[np.ndarray, "overlap position"]:
    """For each position, the offsets of the entries that lie on it, filled up with -1."""
    found = [np.argwhere(tiling.positions == position) @ steps for position in range(tiling.size)]
    table = np.full((max(1, *map(len, found)), tiling.size), -1)
    for position, offsets in enumerate(found):
        table[: len(offsets), position] = offsets
    return table


def _gather(x: Array, row: np.ndarray, column: np.ndarray, channel: np.ndarray) -> Array:
    """The batch-long rows of `x` at the sum of three offsets; zeros where one of them is -1."""
    # The sum is left to XLA, which fuses it: as a constant it would be as large as a map.
    index = jnp.int32(np.maximum(row, 0) + np.maximum(column, 0)) + jnp.int32(channel)
    found = (
        x.reshape(-1, x.shape[-1])
        .at[index]
        .get(mode="promise_in_bounds", wrap_negative_indices=False)
    )
    inside = (row >= 0) & (column >= 0)
    return found if inside.all() else jnp.where(inside[..., None], found, 0)
