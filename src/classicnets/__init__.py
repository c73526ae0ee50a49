"""LeNet-5, AlexNet and VGG on JAX."""

from classicnets.allocator import tune_allocator
from classicnets.api import (
    check,
    evaluate,
    export,
    load,
    report,
    reproduce,
    summary,
    sweep,
    train,
    visualize,
)
from classicnets.errors import TrainingWarning, UserError

__all__ = [
    "TrainingWarning", "UserError", "check", "evaluate", "export", "load", "report", "reproduce",
    "summary", "sweep", "train", "tune_allocator", "visualize",
]  # fmt: skip
