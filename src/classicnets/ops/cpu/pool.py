"""Pooling from shifted slices, with gradients that need no scatter."""

import functools
import itertools
import operator
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from classicnets.ops import plain
from classicnets.ops.cpu import Maps
from classicnets.ops.cpu.fusion import unfused
from classicnets.ops.geometry import Window

Size = tuple[int, ...]

# Each entry of a window is a slice in the program, and hundreds of them compile slowly.
LARGEST_KERNEL = 5


def max_pool(x: Maps, window: Window) -> Maps:
    if window.kernel > LARGEST_KERNEL:
        return _plainly(plain.max_pool, x, window)
    return _max_pool(window, x.shape[:2], x)


def sum_pool(x: Maps, window: Window) -> Maps:
    if window.kernel > LARGEST_KERNEL:
        return _plainly(plain.sum_pool, x, window)
    return _sum_pool(window, x.shape[:2], x)


def _plainly(pool: Callable[[Array, Window], Array], x: Maps, window: Window) -> Maps:
    y = pool(x.reshape(1, *x.shape[:2], -1), window)
    return y.reshape(*y.shape[1:3], *x.shape[2:])


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _max_pool(window: Window, size: Size, x: Maps) -> Maps:
    return _max_forward(window, size, x)[0]


def _max_forward(window: Window, size: Size, x: Maps) -> tuple[Maps, Array]:
    def compete(padded: Maps) -> tuple[Maps, Array]:
        entries = _entries(padded, window)
        y = functools.reduce(jnp.maximum, entries)
        # The first of equal entries wins, as in `lax`.
        winner = jnp.full(y.shape, len(entries) - 1, jnp.int8)
        for number in reversed(range(len(entries) - 1)):
            winner = jnp.where(entries[number] == y, number, winner)
        return y, winner

    return unfused(compete, _padded(x, window, -jnp.inf))


def _max_backward(window: Window, size: Size, winner: Array, dy: Maps) -> tuple[Maps]:
    def share(entry: np.ndarray, winner: Array, dy: Array) -> Array:
        return jnp.where(winner == np.int8(entry), dy, 0)

    return (_unpool(window, size, share, winner, dy),)


_max_pool.defvjp(_max_forward, _max_backward)


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _sum_pool(window: Window, size: Size, x: Maps) -> Maps:
    padded = _padded(x, window, 0)
    return unfused(lambda x: functools.reduce(operator.add, _entries(x, window)), padded)


def _sum_backward(window: Window, size: Size, _: None, dy: Maps) -> tuple[Maps]:
    return (_unpool(window, size, lambda entry, dy: jnp.where(entry >= 0, dy, 0), dy),)


_sum_pool.defvjp(lambda window, size, x: (_sum_pool(window, size, x), None), _sum_backward)


def _padded(x: Maps, window: Window, fill: float) -> Maps:
    return jnp.pad(x, (window.pad, window.pad, (0, 0), (0, 0)), constant_values=fill)


def _entries(padded: Maps, window: Window) -> list[Maps]:
    """One map for each entry of the window, row by row."""
    height, width = (n - window.kernel + 1 for n in padded.shape[:2])
    return [
        padded[top : top + height : window.stride, left : left + width : window.stride]
        for top, left in itertools.product(range(window.kernel), repeat=2)
    ]


def _unpool(window: Window, size: Size, share: Callable[..., Array], *pooled: Maps) -> Maps:
    """Give each input the sum of `share(entry, *pooled)` over the windows that cover it.

    The input is seen as stride x stride cells. A window starts in each cell and reaches into the
    next few; `entry` numbers a cell's positions within one such window, with -1 outside it.
    """
    kernel, stride, before = window.kernel, window.stride, window.pad[0]
    reach = (kernel - 1) // stride
    height, width = (-(-(n + sum(window.pad)) // stride) for n in size)
    margins = (reach, height - pooled[0].shape[0]), (reach, width - pooled[0].shape[1])

    def add_shares(*padded: Maps) -> Maps:
        shares = []
        for up, left in itertools.product(range(reach + 1), repeat=2):
            row, column = np.indices((stride, stride)) + np.reshape([up, left], (2, 1, 1)) * stride
            entry = np.where(np.maximum(row, column) < kernel, row * kernel + column, -1)
            owners = (x[reach - up :, None, reach - left :, None] for x in padded)
            owners = (x[:height, :, :width] for x in owners)
            shares.append(share(entry[:, None, :, None, None], *owners))
        cells = functools.reduce(operator.add, shares)
        dx = cells.reshape(height * stride, width * stride, *cells.shape[-2:])
        return dx[before : before + size[0], before : before + size[1]]

    return unfused(add_shares, *(jnp.pad(x, (*margins, (0, 0), (0, 0))) for x in pooled))
