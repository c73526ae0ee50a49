"""What every layer has in common."""

from dataclasses import dataclass

import flax.linen as nn
from jaxtyping import Array, Key

from classicnets.errors import UserError, require
from classicnets.ops.backends import Ops
from classicnets.ops.geometry import Window

Shape = tuple[int, ...]
"""One example's (height, width, channel), or (feature,)."""


STATISTICS = "batch_stats"
"""Flax's collection for what a layer measures rather than learns."""


class TooSmallError(UserError):
    """A map is smaller than the window that is to slide over it."""


@dataclass(frozen=True)
class Context:
    """What a layer is told besides its input.

    `keys` has a key an example, in training only, and a layer `learns` then unless it is frozen.
    `batch_axis` names the devices that hold the rest of the batch.
    """

    ops: Ops
    keys: Key[Array, " batch"] | None = None
    learns: bool = False
    batch_axis: str | None = None


class Layer(nn.Module):
    def __call__(self, x: Array, context: Context) -> Array:
        raise NotImplementedError

    @nn.nowrap
    def output_shape(self, shape: Shape) -> Shape:
        """The shape that `shape` becomes; a `UserError` if it does not fit."""
        return shape


def make_window(kernel: int, stride: int, pad: int | tuple[int, int]) -> Window:
    return Window(kernel, stride, (pad, pad) if isinstance(pad, int) else (pad[0], pad[1]))


def slide(window: Window, shape: Shape) -> Shape:
    """The height and width that are left of a map."""
    require_maps(shape)
    size = tuple(window.output_size(side) for side in shape[:2])
    if min(size) < 1:
        raise TooSmallError(
            f"gets a {format_shape(shape[:2])} map for its {window.kernel}x{window.kernel} window"
        )
    return size


def require_maps(shape: Shape, groups: int = 1) -> None:
    require(len(shape) == 3, "needs maps, but follows a dense layer")
    require(shape[2] % groups == 0, f"cannot split {shape[2]} channels into {groups} groups")


def format_shape(shape: Shape) -> str:
    return "x".join(map(str, shape))
