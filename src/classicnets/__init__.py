"""LeNet and AlexNet on JAX."""

from classicnets.api import check, load, summary, train
from classicnets.errors import TrainingWarning, UserError

__all__ = ["TrainingWarning", "UserError", "check", "load", "summary", "train"]
