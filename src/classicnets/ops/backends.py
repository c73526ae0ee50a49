"""The two sets of operations, each with the layout that it works in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from classicnets.ops import plain
from classicnets.ops.cpu import conv, dense, fusion, lrn, pool, relu
from classicnets.ops.geometry import Response, Window


@dataclass(frozen=True)
class Ops:
    """Maps are held with their (batch, height, width, channel) axes in the order `axes`.

    Vectors are always (batch, feature).
    """

    name: str
    axes: tuple[int, int, int, int]
    transpose: Callable[[Array, Sequence[int]], Array]
    conv: Callable[[Array, Array, Window, int], Array]
    dense: Callable[[Array, Array], Array]
    relu: Callable[[Array], Array]
    max_pool: Callable[[Array, Window], Array]
    sum_pool: Callable[[Array, Window], Array]
    lrn: Callable[[Array, Response, int], Array]

    def enter(self, x: Array) -> Array:
        return self.transpose(x, self.axes) if x.ndim == 4 else x

    def leave(self, x: Array) -> Array:
        return self.transpose(x, np.argsort(self.axes).tolist()) if x.ndim == 4 else x

    def per_channel(self, values: Array) -> Array:
        """A vector, shaped to broadcast over maps."""
        return values.reshape([-1 if axis == 3 else 1 for axis in self.axes])

    def channel_axis_of(self, x: Array) -> int:
        """For maps or vectors."""
        return self.channel_axis if x.ndim == 4 else 1

    @property
    def channel_axis(self) -> int:
        return self.axes.index(3)


LAX = Ops(
    "lax", (0, 1, 2, 3), jnp.transpose,
    plain.conv, plain.dense, plain.relu, plain.max_pool, plain.sum_pool, plain.lrn,
)  # fmt: skip
CPU = Ops(
    "tuned", (1, 2, 3, 0), fusion.transpose,
    conv.conv, dense.dense, relu.relu, pool.max_pool, pool.sum_pool, lrn.lrn,
)  # fmt: skip


def for_fixed_weights(keep: fusion.Keep) -> Ops:
    """`CPU` without gradients. It hands `keep` each kernel in the form that is fastest to apply."""
    return replace(CPU, conv=partial(conv.kept_conv, keep), dense=partial(dense.kept_dense, keep))
