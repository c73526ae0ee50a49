"""Three ways to convolve along one axis, in one form, and the choice between them.

Each cuts the input into tiles and computes a tile's outputs as

    outputs.T @ ((taps @ kernel) * (inputs @ tile))

The middle product is all that mixes channels, so the fewer points it has, the less arithmetic.
"""

import functools
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from classicnets.ops.geometry import Window

# With the point at infinity these make eight. A ninth costs float32 too many digits.
WINOGRAD_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)
# Writing a number to memory and reading it back takes as long as this many multiply-adds.
MEMORY_COST = 36
# A transform of both axes at once is a thin product, which runs at half of the others' speed.
AT_ONCE_COST = 2
# XLA runs a stack of matrix products on one core unless each has about this many multiply-adds.
SHARED_PRODUCT = 2**23


@dataclass(frozen=True, eq=False)
class Tiling:
    """Where each entry of each tile lies on an axis. Positions off the axis hold zero.

    Phases are the interleaved sub-sequences of a strided axis; they count as more channels.
    """

    positions: Int[np.ndarray, "entry phase tile"]
    size: int

    @property
    def is_whole(self) -> bool:
        return np.array_equal(self.positions, np.arange(self.size)[:, None, None])


@dataclass(frozen=True, eq=False)
class Plan:
    source: Tiling
    target: Tiling
    inputs: Float[np.ndarray, "point entry"]
    outputs: Float[np.ndarray, "point entry"]
    taps: Float[np.ndarray, "point tap"]
    shifts: tuple[int, ...] = (0,)  # of the kernel, for each of the target's phases


def direct(size: int, window: Window, tile: int = 1) -> Plan:
    """One plain matrix product, in which a tile's inputs and its `tile` outputs are phases.

    A larger tile multiplies by some zeros, but copies each input less often.
    """
    one, span = np.ones((1, 1)), window.kernel + (tile - 1) * window.stride
    source, target = _tilings(size, window, 1, tile, span)
    target = Tiling(target.positions.swapaxes(0, 1), target.size)
    return Plan(source, target, one, one, one, tuple(range(0, tile * window.stride, window.stride)))


def winograd(size: int, window: Window, tile: int) -> Plan:
    """Toom-Cook's polynomial product, transposed: `tile` outputs from `tile + taps - 1` points."""
    taps = -(-window.kernel // window.stride)
    points = tile + taps - 1

    def evaluate(terms: int) -> np.ndarray:
        finite = np.vander(WINOGRAD_POINTS[: points - 1], terms, increasing=True)
        return np.vstack([finite, np.eye(terms)[-1]])

    tilings = _tilings(size, window, points, tile, window.stride)
    return Plan(*tilings, np.linalg.inv(evaluate(points)).T, evaluate(tile), evaluate(taps))


def fourier(size: int, window: Window) -> Plan:
    """The whole axis as one spectrum, with three real products for each complex one."""
    length = window.output_size(size)
    period = size + max(window.pad)  # one border of zeros serves both ends of a cycle
    places = np.arange(size), np.arange(length), window.pad[0] - np.arange(window.kernel)
    inputs, outputs, taps = [], [], []
    for frequency in range(period // 2 + 1):
        x, y, w = (np.exp(-2j * np.pi * frequency * place / period) for place in places)
        if 2 * frequency % period == 0:
            inputs += [x.real]
            outputs += [y.real]
            taps += [w.real]
        else:
            inputs += [x.real, x.imag, x.real + x.imag]
            outputs += [2 * (y.real - y.imag), -2 * (y.real + y.imag), 2 * y.imag]
            taps += [w.real, w.imag, w.real + w.imag]
    source, target = (Tiling(np.arange(n)[:, None, None], n) for n in (size, length))
    return Plan(source, target, np.array(inputs), np.array(outputs) / period, np.array(taps))


def candidates(size: int, window: Window) -> list[Plan]:
    """Every plan that can compute this window, in an order that does not depend on `size`."""
    plans = [direct(size, window), direct(size, window, 2)]
    taps = -(-window.kernel // window.stride)
    if taps > 1:
        largest = len(WINOGRAD_POINTS) + 2 - taps
        plans += [winograd(size, window, tile) for tile in range(2, largest + 1)]
        if window.stride == 1:
            plans += [fourier(size, window)]
    return plans


@functools.cache
def choose(
    shape: tuple[int, ...], features: int, window: Window, groups: int, kept: bool = False
) -> tuple[Plan, Plan]:
    """The cheapest plans for rows and columns. Shapes decide, not timing, so that runs repeat."""
    height, width, channels, batch = shape
    pairs = zip(candidates(height, window), candidates(width, window), strict=True)
    return min(
        pairs, key=lambda pair: cost(pair[0], pair[1], channels, features, groups, batch, kept)
    )


def cost(
    rows: Plan, columns: Plan, channels: int, features: int, groups: int, batch: int, kept: bool
) -> float:
    """An estimate of the forward pass, in multiply-adds. `kept` kernels need only be read."""
    _, phases, tiles = np.multiply(rows.source.positions.shape, columns.source.positions.shape)
    points = len(rows.taps) * len(columns.taps)
    features *= len(rows.shifts) * len(columns.shifts)
    weights = points * phases * channels * features / groups
    product = weights * tiles * batch
    slowdown = 1 if product / (points * groups) >= SHARED_PRODUCT or (kept and batch == 1) else 2

    def side(tiling: Tiling, row_basis: np.ndarray, column_basis: np.ndarray) -> float:
        entries = row_basis.shape[1] * column_basis.shape[1]
        cutting = 0 if tiling.is_whole else MEMORY_COST * entries
        return cutting + transform_cost(row_basis, column_basis)[0]

    return (
        tiles * batch * phases * channels * side(rows.source, rows.inputs, columns.inputs)
        + tiles * batch * features * side(rows.target, rows.outputs, columns.outputs)
        + product * slowdown
        + weights * MEMORY_COST * (1 if kept else 3 * slowdown)
    )


def transform_cost(row_basis: np.ndarray, column_basis: np.ndarray) -> tuple[float, bool]:
    """The cost of transforming one tile, and whether that is with both axes at once."""
    if row_basis.size == column_basis.size == 1:
        return 0, True
    (row_points, row_entries), (column_points, column_entries) = row_basis.shape, column_basis.shape
    result = row_points * column_points
    at_once = result * (AT_ONCE_COST * row_entries * column_entries + MEMORY_COST)
    in_turn = row_points * column_entries * (row_entries + MEMORY_COST)
    in_turn += result * (column_entries + MEMORY_COST)
    return min(at_once, in_turn), at_once <= in_turn


def _tilings(
    size: int, window: Window, entries: int, tile: int, phases: int
) -> tuple[Tiling, Tiling]:
    length = window.output_size(size)
    starts = np.arange(0, length, tile)
    source = (np.arange(entries)[:, None, None] + starts) * window.stride
    source = source + np.arange(phases)[:, None] - window.pad[0]
    return Tiling(source, size), Tiling(np.arange(tile)[:, None, None] + starts, length)
