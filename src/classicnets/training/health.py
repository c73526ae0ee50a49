"""Noticing a run that has diverged, learns nothing, or does not fit in memory."""

import contextlib
import math
import statistics
import warnings
from collections import deque
from collections.abc import Iterator

import jax

from classicnets.errors import TrainingWarning, UserError, require
from classicnets.training.losses import Objective

MIN_STEPS = 20


def require_finite(loss: float, step: int) -> None:
    require(
        math.isfinite(loss),
        f"Training diverged: the loss is {loss} at step {step:,}. "
        "In a new run, lower optimizer.lr, raise schedule.warmup_steps or set optimizer.clip_norm.",
    )


@contextlib.contextmanager
def explained_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except (jax.errors.JaxRuntimeError, MemoryError, ValueError) as error:
        words = str(error).lower()
        if not (
            isinstance(error, MemoryError)
            or "resource_exhausted" in words
            or "out of memory" in words
        ):
            raise
        raise UserError(
            "The run does not fit in memory. Raise train.accumulate, or start a new run with a "
            "lower train.batch_size."
        ) from None


class StallWatch:
    """Warns, once, if a run does no better than guessing from the class frequencies."""

    def __init__(self, objective: Objective, steps: int) -> None:
        self._watched, self._chance = objective.chance
        # A healthy run on ImageNet stays near chance for its first thousand steps or so.
        self._period = max(MIN_STEPS, min(steps, max(100, steps // 4), 5000))
        self._recent: deque[float] = deque(maxlen=self._period // 4)
        self._last_step = max(steps, MIN_STEPS)
        self._warned = False

    def add(self, metrics: dict[str, float], step: int) -> None:
        self._recent.append(metrics["loss"] if self._watched == "loss" else 1 - metrics["accuracy"])
        if self._warned or (step % self._period and step != self._last_step):
            return
        mean = statistics.fmean(self._recent)
        if len(self._recent) == self._recent.maxlen and mean > 0.98 * self._chance:
            self._warned = True
            warnings.warn(
                f"After {step:,} steps the {self._watched}, {mean:.2f}, is no better than chance "
                f"({self._chance:.2f}). Try another optimizer.lr or initialisation.",
                TrainingWarning,
                stacklevel=2,
            )
