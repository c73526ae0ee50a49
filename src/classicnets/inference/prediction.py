"""The likeliest classes of a stream of images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from classicnets.errors import require
from classicnets.inference.batches import MAX_BATCH, power_of_two
from classicnets.inference.inputs import BYTES_AT_ONCE, Input, OnDamage, read_in_chunks
from classicnets.inference.protocols import LogProbabilities, Scorer, mean_probability


class Guess(NamedTuple):
    index: int  # type: ignore[assignment]
    label: str
    probability: float


@dataclass(frozen=True)
class Prediction:
    """`index`, `label` and `probability` are those of the first of `top`."""

    path: str
    index: int
    label: str
    probability: float
    top: tuple[Guess, ...]

    @classmethod
    def of(
        cls, path: str, log_probabilities: np.ndarray, names: Sequence[str], top: int
    ) -> Prediction:
        best = np.argsort(-log_probabilities, kind="stable")[:top].tolist()
        guesses = tuple(Guess(n, names[n], float(np.exp(log_probabilities[n]))) for n in best)
        return cls(path, *guesses[0], guesses)


def images_at_once(scorers: Sequence[Scorer]) -> int:
    """A power of two, which whole batches divide."""
    each = sum(scorer.frame.side**2 * scorer.frame.channels for scorer in scorers)
    return power_of_two(min(MAX_BATCH, BYTES_AT_ONCE // each))


def score_inputs(
    scorers: Sequence[Scorer], inputs: Sequence[Input], on_damage: OnDamage
) -> Iterator[tuple[str, LogProbabilities]]:
    """Each image's name and mean prediction."""
    count = min(len(inputs), images_at_once(scorers))
    for images, pictures in read_in_chunks(scorers, inputs, count, on_damage):
        parts = [scorer(own, count) for scorer, own in zip(scorers, pictures, strict=True)]
        yield from zip((image.name for image in images), mean_probability(parts), strict=True)


def predict_inputs(
    scorers: Sequence[Scorer],
    inputs: Sequence[Input],
    names: Sequence[str],
    top: int,
    on_damage: OnDamage,
) -> Iterator[Prediction]:
    require(top >= 1, f"top must be at least 1, not {top}.")
    scored = score_inputs(scorers, inputs, on_damage)
    return (Prediction.of(path, logs, names, top) for path, logs in scored)
