"""Convolution as matrix products over tiles, by any plan of `plans`."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from classicnets.ops import plain
from classicnets.ops.cpu import Maps
from classicnets.ops.cpu.fusion import Keep, transpose
from classicnets.ops.cpu.plans import Plan, choose, transform_cost
from classicnets.ops.cpu.tiles import cut, paste
from classicnets.ops.geometry import Window

Kernel = Float[Array, "k k in out"]
Taps = Float[Array, "tap tap group in out"]
SWAP_RATIO = 2


def conv(x: Maps, kernel: Kernel, window: Window, groups: int) -> Maps:
    return conv_by(*choose(x.shape, kernel.shape[-1], window, groups), x, kernel, groups)


def kept_conv(keep: Keep, x: Maps, kernel: Kernel, window: Window, groups: int) -> Maps:
    rows, columns = choose(x.shape, kernel.shape[-1], window, groups, kept=True)
    taps = _split(rows, kernel, groups)
    if x.shape[3] > 1 or groups > 1:
        return _apply(rows, columns, x, keep(_weights(rows, columns, taps)))[0]
    if window.stride > 1 or len(rows.taps) == 1:
        return plain.conv(jnp.moveaxis(x, 3, 0), kernel, window, 1)[0, ..., None]
    return _apply_to_one(rows, columns, x, keep(_transform(rows.taps, columns.taps, taps)))


@functools.partial(jax.jit, static_argnums=(0, 1, 4), inline=True)
def conv_by(rows: Plan, columns: Plan, x: Maps, kernel: Kernel, groups: int) -> Maps:
    return _convolve(rows, columns, x, _split(rows, kernel, groups))


def _split(plan: Plan, kernel: Kernel, groups: int) -> Taps:
    """The source's phases become inputs, and the target's outputs. Rows and columns split alike."""
    taps, phases = plan.taps.shape[1], plan.source.positions.shape[1]
    pads = [(shift, taps * phases - len(kernel) - shift) for shift in plan.shifts]
    moved = jnp.stack([jnp.pad(kernel, (a, b, (0, 0), (0, 0))) for a in pads for b in pads])
    split = moved.reshape(len(moved), taps, phases, taps, phases, kernel.shape[2], groups, -1)
    split = split.transpose(1, 3, 6, 2, 4, 5, 0, 7)
    return split.reshape(taps, taps, groups, phases**2 * kernel.shape[2], -1)


def _weights(rows: Plan, columns: Plan, taps: Taps) -> Float[Array, "point point group out in"]:
    return _transform(rows.taps, columns.taps, transpose(taps, (0, 1, 2, 4, 3)))


def _apply(rows: Plan, columns: Plan, x: Maps, ws: Array) -> tuple[Maps, Array]:
    """The result, and the transformed tiles."""
    tiles = cut(x, rows.source, columns.source, ws.shape[2])
    xs = _transform(rows.inputs, columns.inputs, tiles)
    ys = _product(ws, xs.reshape(*ws.shape[:3], ws.shape[4], -1))
    ys = ys.reshape(*ys.shape[:3], len(rows.shifts), len(columns.shifts), -1, *tiles.shape[-3:])
    return paste(_transform(rows.outputs.T, columns.outputs.T, ys), rows.target, columns.target), xs


def _apply_to_one(rows: Plan, columns: Plan, x: Maps, ws: Array) -> Maps:
    """The channels take the place of the batch, so that rows are still long enough to copy fast."""
    tiles = cut(x.swapaxes(2, 3), rows.source, columns.source, 1)
    xs = _transform(rows.inputs, columns.inputs, tiles)
    ys = _product(xs.reshape(*ws.shape[:3], -1, ws.shape[3]), ws).reshape(*xs.shape[:-1], -1)
    tiles = _transform(rows.outputs.T, columns.outputs.T, ys)
    return paste(tiles, rows.target, columns.target).swapaxes(2, 3)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _convolve(rows: Plan, columns: Plan, x: Maps, taps: Taps) -> Maps:
    return _forward(rows, columns, x, taps)[0]


def _forward(rows: Plan, columns: Plan, x: Maps, taps: Taps) -> tuple[Maps, tuple[Array, Taps]]:
    y, xs = _apply(rows, columns, x, _weights(rows, columns, taps))
    return y, (xs, taps)


def _backward(rows: Plan, columns: Plan, saved: tuple[Array, Taps], dy: Maps) -> tuple[Maps, Taps]:
    xs, taps = saved
    groups, inputs, outputs = taps.shape[2:]
    dys = _transform(rows.outputs, columns.outputs, cut(dy, rows.target, columns.target, groups))
    dys = dys.reshape(*xs.shape[:3], outputs, -1)
    dxs = _product(_transform(rows.taps, columns.taps, taps), dys)
    tiles = _transform(rows.inputs.T, columns.inputs.T, dxs.reshape(xs.shape))
    # XLA repacks the right operand, so a much smaller one goes there.
    swap = outputs >= SWAP_RATIO * inputs
    pair = xs.reshape(*xs.shape[:3], inputs, -1), dys
    dws = _product(*(pair[::-1] if swap else pair), transposed=True)
    dtaps = _transform(rows.taps.T, columns.taps.T, dws)
    if swap:
        dtaps = transpose(dtaps, (0, 1, 2, 4, 3))
    return paste(tiles, rows.source, columns.source), dtaps


_convolve.defvjp(_forward, _backward)


def _product(a: Array, b: Array, transposed: bool = False) -> Array:
    """Stacked matrix products, in the two forms that XLA runs without moving an operand."""
    stack = tuple(range(a.ndim - 2))
    return lax.dot_general(a, b, (((a.ndim - 1,), (b.ndim - 2 + transposed,)), (stack, stack)))


def _transform(row_basis: np.ndarray, column_basis: np.ndarray, x: Array) -> Array:
    """Apply one matrix along the first axis and another along the second."""
    if row_basis.size == column_basis.size == 1:
        return x
    shape = (len(row_basis), len(column_basis), *x.shape[2:])
    if transform_cost(row_basis, column_basis)[1]:
        both = jnp.asarray(np.kron(row_basis, column_basis), x.dtype)
        return (both @ x.reshape(both.shape[1], -1)).reshape(shape)

    def along_rows(x: Array) -> Array:
        half = jnp.asarray(row_basis, x.dtype) @ x.reshape(len(x), -1)
        return half.reshape(-1, *x.shape[1:])

    def along_columns(x: Array) -> Array:
        stacked = jnp.asarray(np.tile(column_basis, (len(x), 1, 1)), x.dtype)
        return _product(stacked, x.reshape(*x.shape[:2], -1)).reshape(len(x), -1, *x.shape[2:])

    # A stack of products is the slower kind, so it gets the side with fewer rows.
    grows = len(row_basis) > len(x)
    return along_rows(along_columns(x)) if grows else along_columns(along_rows(x))
