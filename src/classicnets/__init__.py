"""LeNet-5, AlexNet and VGG on JAX."""

from classicnets.api import check, evaluate, load, summary, sweep, train
from classicnets.errors import TrainingWarning, UserError

__all__ = ["TrainingWarning", "UserError", "check", "evaluate", "load", "summary", "sweep", "train"]
