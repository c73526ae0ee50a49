"""Keeping XLA from fusing where fusing is slow."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax import lax
from jax.experimental.layout import Layout, with_layout_constraint
from jax.experimental.xla_metadata import set_xla_metadata

Keep = Callable[[jax.Array], jax.Array]
"""Marks an array that depends on the weights alone, and so need be computed only once."""


def stored[Arrays](arrays: Arrays) -> Arrays:
    """The same arrays, all written to memory before any is read.

    XLA fuses an array's producer into every shifted read of it, and so computes it many times
    over. This prevents that, and leaves the work on either side free to fuse.
    """
    result: Arrays = lax.optimization_barrier(arrays)
    return result


def unfused[Result](function: Callable[..., Result], *arrays: Any) -> Result:
    """Call `function` with its arguments and results in memory."""
    results = jax.jit(function)(*arrays)
    return jax.tree.map(lambda result: set_xla_metadata(result, inlineable="false"), results)


def transpose(x: jax.Array, axes: Sequence[int]) -> jax.Array:
    """On its own a transpose is a blocked copy; fused, it moves one number at a time."""
    # Left to choose the result's layout, XLA copies twice.
    by_rows = Layout(tuple(range(x.ndim)))
    moved: jax.Array = unfused(lambda x: with_layout_constraint(x.transpose(axes), by_rows), x)
    return moved
