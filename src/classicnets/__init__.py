"""LeNet and AlexNet on JAX."""

from classicnets.api import load, summary, train
from classicnets.errors import TrainingWarning, UserError

__all__ = ["TrainingWarning", "UserError", "load", "summary", "train"]
