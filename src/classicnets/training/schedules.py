"""The learning rate over a run."""

import math
from collections import defaultdict

import jax
import jax.numpy as jnp
import optax
from jax.typing import ArrayLike
from jaxtyping import Array

from classicnets.settings import ScheduleKind, ScheduleSettings

type Plateau = optax.contrib.ReduceLROnPlateauState


class Schedule:
    """The rate is peak * warm-up(step) * decay(step) * the cuts made on plateaus so far."""

    def __init__(self, settings: ScheduleSettings, steps: int) -> None:
        self.settings, self.steps = settings, steps
        self._decay = _decay(settings, steps)
        self._plateau = optax.contrib.reduce_on_plateau(
            settings.factor, settings.patience, min_scale=settings.factor**settings.max_cuts
        )
        self._watch = jax.jit(self._plateau.update)

    def init(self) -> Plateau:
        return self._plateau.init({"rate": jnp.zeros((), jnp.float32)})

    def share(self, step: ArrayLike, plateau: Plateau) -> Array:
        """That of the peak rate, for the update that follows `step` earlier ones."""
        warmed = jnp.minimum(1, (step + 1) / max(1, self.settings.warmup_steps))
        return jnp.asarray(warmed * self._decay(step) * plateau.scale, jnp.float32)

    def has_been(self, other: Schedule, step: int) -> bool:
        """Whether the first `step` rates are those of a schedule that differs only in length."""
        if self.settings.kind is ScheduleKind.cosine:
            return self.steps == other.steps or step <= 1
        own, others = (_cuts(self.settings, each.steps).items() for each in (self, other))
        return all(at >= step for at, _ in own ^ others)

    def observe(self, plateau: Plateau, step: int, validation_error: float) -> Plateau:
        """Cut the rate after `patience` validations in a row with no new best."""
        if self.settings.kind is not ScheduleKind.plateau or step < self.settings.warmup_steps:
            return plateau
        return self._watch({}, plateau, value=jnp.float32(validation_error))[1]


def _decay(settings: ScheduleSettings, steps: int) -> optax.Schedule:
    if settings.kind is ScheduleKind.cosine:
        return optax.cosine_decay_schedule(1.0, steps)
    return optax.piecewise_constant_schedule(1.0, _cuts(settings, steps))


def _cuts(settings: ScheduleSettings, steps: int) -> dict[int, float]:
    factors: dict[int, float] = defaultdict(lambda: 1.0)
    for number, share in enumerate(settings.milestones * (settings.kind is ScheduleKind.step)):
        factor = settings.factors[number] if settings.factors else settings.factor
        factors[math.ceil(round(share * steps, 6))] *= factor
    return factors
