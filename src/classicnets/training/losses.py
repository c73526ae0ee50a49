"""What training minimises, for each example."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int

from classicnets.errors import require, unknown
from classicnets.settings import Loss, TrainSettings


@dataclass(frozen=True, eq=False)
class Objective:
    """`shares` are the classes' in the training split, over which their `weights` average 1."""

    settings: TrainSettings
    shares: Float[np.ndarray, " classes"]
    weights: Float[np.ndarray, " classes"] | None

    @classmethod
    def of(cls, settings: TrainSettings, labels: np.ndarray, names: Sequence[str]) -> Objective:
        shares = np.bincount(labels, minlength=len(names)) / len(labels)
        if settings.class_weights is None:
            return cls(settings, shares, None)
        weights = _class_weights(settings.class_weights, shares, names)
        require(
            weights @ shares > 0, "train.class_weights gives every training image a weight of 0."
        )
        return cls(settings, shares, weights / (weights @ shares))

    def __call__(
        self, outputs: Float[Array, "batch classes"], labels: Int[Array, " batch"]
    ) -> Float[Array, " batch"]:
        losses = example_losses(self.settings, outputs, labels)
        return losses if self.weights is None else losses * jnp.float32(self.weights)[labels]

    @property
    def chance(self) -> tuple[str, float]:
        """The `loss`, or else the `error` rate, of the best guess that ignores the image."""
        if self.settings.loss is not Loss.cross_entropy:
            return "error", 1 - self.shares.max()
        smoothing = self.settings.label_smoothing
        targets = self.shares * (1 if self.weights is None else self.weights)
        targets = (1 - smoothing) * targets + smoothing / len(targets)
        return "loss", -sum(share * np.log(share) for share in targets if share)


def example_losses(
    settings: TrainSettings, outputs: Float[Array, "batch classes"], labels: Int[Array, " batch"]
) -> Float[Array, " batch"]:
    """With y the distances that LeNet-5 outputs (here negated), its equations 8 and 9 are

    distance:  y[label]
    map:       y[label] + log(exp(-j) + sum(exp(-y)))
    """
    if settings.loss is Loss.cross_entropy:
        losses = optax.softmax_cross_entropy_with_integer_labels(outputs, labels)
        if smoothing := settings.label_smoothing:
            return (1 - smoothing) * losses - smoothing * jax.nn.log_softmax(outputs).mean(axis=1)
        return losses
    distances = -jnp.take_along_axis(outputs, labels[:, None], axis=1)[:, 0]
    if settings.loss is Loss.distance:
        return distances
    return distances + jnp.logaddexp(-settings.map_j, jax.nn.logsumexp(outputs, axis=1))


def _class_weights(given: object, shares: np.ndarray, names: Sequence[str]) -> np.ndarray:
    if given == "balanced":
        return np.divide(1, shares, out=np.zeros_like(shares), where=shares > 0)
    if isinstance(given, Mapping):
        by_name = {str(name): weight for name, weight in given.items()}
        for name in by_name.keys() - set(names):
            require(False, f"train.class_weights: {unknown('class', name, names)}")
        given = [by_name.get(name, 1) for name in names]
    require(
        isinstance(given, list)
        and len(given) == len(names)
        and all(type(weight) in (int, float) and 0 <= weight < np.inf for weight in given),
        f"train.class_weights must be balanced, a list of {len(names)} numbers that are at least "
        "0, or such numbers by class, as in {cat:2}.",
    )
    return np.array(given, float)
