"""Keeping XLA from fusing where fusing is slow."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.experimental.xla_metadata import set_xla_metadata

Keep = Callable[[jax.Array], jax.Array]
"""Marks an array that depends on the weights alone, and so need be computed only once."""


def unfused[Result](function: Callable[..., Result], *arrays: Any) -> Result:
    """Call `function` with its arguments and results in memory.

    XLA fuses an array's producer into every shifted read of it, and so computes it many times
    over. A call that may not be inlined prevents that.
    """
    results = jax.jit(function)(*arrays)
    return jax.tree.map(lambda result: set_xla_metadata(result, inlineable="false"), results)


def transpose(x: jax.Array, axes: Sequence[int]) -> jax.Array:
    """On its own a transpose is a blocked copy; fused, it moves one number at a time."""
    return unfused(lambda x: x.transpose(axes), x)
