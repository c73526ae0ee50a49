"""Convolution as matrix products over tiles, by any plan of `plans`."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from classicnets.ops.cpu import Maps
from classicnets.ops.cpu.plans import Plan, choose, transform_cost
from classicnets.ops.cpu.tiles import cut, paste
from classicnets.ops.geometry import Window

Kernel = Float[Array, "k k in out"]
Taps = Float[Array, "tap tap group out in"]


def conv(x: Maps, kernel: Kernel, window: Window, groups: int) -> Maps:
    return conv_by(*choose(x.shape, kernel.shape[-1], window, groups), x, kernel, groups)


@functools.partial(jax.jit, static_argnums=(0, 1, 4), inline=True)
def conv_by(rows: Plan, columns: Plan, x: Maps, kernel: Kernel, groups: int) -> Maps:
    """Split the kernel into the plans' phases, and convolve."""
    taps, phases = rows.taps.shape[1], rows.source.positions.shape[1]
    spare = (0, taps * phases - len(kernel))
    split = jnp.pad(kernel, (spare, spare, (0, 0), (0, 0)))
    split = split.reshape(taps, phases, taps, phases, kernel.shape[2], groups, -1)
    split = split.transpose(0, 2, 5, 6, 1, 3, 4)
    return _convolve(rows, columns, x, split.reshape(*split.shape[:4], -1))


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _convolve(rows: Plan, columns: Plan, x: Maps, taps: Taps) -> Maps:
    return _forward(rows, columns, x, taps)[0]


def _forward(rows: Plan, columns: Plan, x: Maps, taps: Taps) -> tuple[Maps, tuple[Array, Taps]]:
    groups, _, inputs = taps.shape[2:]
    tiles = cut(x, rows.source, columns.source, groups)
    xs = _transform(rows.inputs, columns.inputs, tiles)
    ws = _transform(rows.taps, columns.taps, taps)
    ys = _product(ws, xs.reshape(*ws.shape[:3], inputs, -1))
    ys = ys.reshape(*ys.shape[:3], 1, 1, -1, *tiles.shape[-3:])
    y = paste(_transform(rows.outputs.T, columns.outputs.T, ys), rows.target, columns.target)
    return y, (xs, taps)


def _backward(rows: Plan, columns: Plan, saved: tuple[Array, Taps], dy: Maps) -> tuple[Maps, Taps]:
    xs, taps = saved
    groups, outputs, inputs = taps.shape[2:]
    dys = _transform(rows.outputs, columns.outputs, cut(dy, rows.target, columns.target, groups))
    dys = dys.reshape(*xs.shape[:3], outputs, -1)
    dws = _correlate(dys, xs.reshape(*xs.shape[:3], inputs, -1))
    dxs = _product(_transform(rows.taps, columns.taps, taps.swapaxes(3, 4)), dys)
    tiles = _transform(rows.inputs.T, columns.inputs.T, dxs.reshape(xs.shape))
    return paste(tiles, rows.source, columns.source), _transform(rows.taps.T, columns.taps.T, dws)


_convolve.defvjp(_forward, _backward)


def _product(a: Array, b: Array, transposed: bool = False) -> Array:
    """Stacked matrix products, in the two forms that XLA runs without moving an operand."""
    stack = tuple(range(a.ndim - 2))
    return lax.dot_general(a, b, (((a.ndim - 1,), (b.ndim - 2 + transposed,)), (stack, stack)))


def _correlate(a: Array, b: Array) -> Array:
    """a @ b.T. XLA repacks the right operand, so the smaller one goes there."""
    if a.size < b.size:
        return _product(b, a, transposed=True).swapaxes(-1, -2)
    return _product(a, b, transposed=True)


def _transform(row_basis: np.ndarray, column_basis: np.ndarray, x: Array) -> Array:
    """Apply one matrix along the first axis and another along the second."""
    if row_basis.size == column_basis.size == 1:
        return x
    shape = (len(row_basis), len(column_basis), *x.shape[2:])
    if transform_cost(row_basis, column_basis)[1]:
        both = jnp.asarray(np.kron(row_basis, column_basis), x.dtype)
        return (both @ x.reshape(both.shape[1], -1)).reshape(shape)
    half = jnp.asarray(row_basis, x.dtype) @ x.reshape(len(x), -1)
    stacked = jnp.asarray(np.tile(column_basis, (len(half), 1, 1)), x.dtype)
    return _product(stacked, half.reshape(len(half), x.shape[1], -1)).reshape(shape)
