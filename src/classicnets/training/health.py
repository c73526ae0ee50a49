"""Noticing a run that has diverged, learns nothing, or does not fit in memory."""

import contextlib
import math
import statistics
import warnings
from collections import deque
from collections.abc import Iterator

import jax
import numpy as np

from classicnets.errors import TrainingWarning, UserError, require

MIN_STEPS = 20


def require_finite(loss: float, step: int) -> None:
    require(
        math.isfinite(loss),
        f"Training diverged: the loss is {loss} at step {step:,}. "
        "Lower optimizer.lr, raise schedule.warmup_steps, or set optimizer.clip_norm.",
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
            "The run does not fit in memory. Lower train.batch_size, or keep it and raise "
            "train.accumulate."
        ) from None


class StallWatch:
    """Warns, once, if a run does no better than guessing from the class frequencies.

    It watches the cross-entropy `loss`, or else the `error` rate.
    """

    def __init__(self, labels: np.ndarray, steps: int, watched: str = "loss") -> None:
        shares = np.unique(labels, return_counts=True)[1] / len(labels)
        self._watched = watched
        self._chance = -(shares * np.log(shares)).sum() if watched == "loss" else 1 - shares.max()
        # A healthy run on ImageNet stays near chance for its first thousand steps or so.
        self._period = max(MIN_STEPS, min(steps, max(100, steps // 4), 5000))
        self._recent: deque[float] = deque(maxlen=self._period // 4)
        self._last_step = max(steps, MIN_STEPS)
        self._warned = False

    def add(self, value: float, step: int) -> None:
        self._recent.append(value)
        if self._warned or (step % self._period and step != self._last_step):
            return
        mean = statistics.fmean(self._recent)
        if mean > 0.98 * self._chance:
            self._warned = True
            warnings.warn(
                f"After {step:,} steps the {self._watched}, {mean:.2f}, is no better than chance "
                f"({self._chance:.2f}). Try another optimizer.lr or initialisation.",
                TrainingWarning,
                stacklevel=2,
            )
