"""The two sets of operations, each with the layout that it works in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from jaxtyping import Array

from classicnets.ops import plain
from classicnets.ops.cpu import conv, lrn, pool
from classicnets.ops.geometry import Response, Window


@dataclass(frozen=True)
class Ops:
    """Maps are held with their (batch, height, width, channel) axes in the order `axes`.

    Vectors are always (batch, feature).
    """

    name: str
    axes: tuple[int, int, int, int]
    conv: Callable[[Array, Array, Window, int], Array]
    max_pool: Callable[[Array, Window], Array]
    sum_pool: Callable[[Array, Window], Array]
    lrn: Callable[[Array, Response, int], Array]

    def enter(self, x: Array) -> Array:
        return x.transpose(self.axes) if x.ndim == 4 else x

    def leave(self, x: Array) -> Array:
        return x.transpose(np.argsort(self.axes).tolist()) if x.ndim == 4 else x

    @property
    def channel_axis(self) -> int:
        return self.axes.index(3)


LAX = Ops("lax", (0, 1, 2, 3), plain.conv, plain.max_pool, plain.sum_pool, plain.lrn)
CPU = Ops("tuned", (1, 2, 3, 0), conv.conv, pool.max_pool, pool.sum_pool, lrn.lrn)
