"""What an operation looks at: a window in space, or a run of neighbouring channels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    """A square kernel that slides over a map, padded before (top, left) and after."""

    kernel: int
    stride: int = 1
    pad: tuple[int, int] = (0, 0)

    def output_size(self, size: int) -> int:
        return (size + sum(self.pad) - self.kernel) // self.stride + 1


@dataclass(frozen=True)
class Response:
    """y = x / (k + alpha * S)^beta, where S sums x^2 over `size` neighbouring channels."""

    size: int
    k: float
    alpha: float
    beta: float

    @property
    def reach(self) -> tuple[int, int]:
        """The channels before and after; an even window leans back, as in PyTorch."""
        return self.size // 2, (self.size - 1) // 2
