"""The likeliest classes of a stream of images."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from classicnets.data.photos.decoding import DamagedImageError, Picture
from classicnets.data.photos.store import in_parallel
from classicnets.inference.inputs import Input
from classicnets.inference.protocols import LogProbabilities, Scorer, mean_probability

BYTES_AT_ONCE, MOST_AT_ONCE = 2**27, 256
OnDamage = Callable[[DamagedImageError], object] | None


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
    ) -> "Prediction":
        best = np.argsort(-log_probabilities, kind="stable")[:top].tolist()
        guesses = tuple(Guess(n, names[n], float(np.exp(log_probabilities[n]))) for n in best)
        return cls(path, *guesses[0], guesses)


def images_at_once(scorers: Sequence[Scorer]) -> int:
    """A power of two, which whole batches divide."""
    each = sum(scorer.frame.side**2 * scorer.frame.channels for scorer in scorers)
    return min(MOST_AT_ONCE, 1 << max(0, (BYTES_AT_ONCE // each).bit_length() - 1))


def score_inputs(
    scorers: Sequence[Scorer], inputs: Sequence[Input], on_damage: OnDamage
) -> Iterator[tuple[str, LogProbabilities]]:
    """Each image's name and mean prediction. A damaged one raises, unless `on_damage` takes it."""
    ways = [(scorer.frame, scorer.preprocessing.decoding) for scorer in scorers]

    def read(image: Input) -> list[Picture] | DamagedImageError:
        try:
            pictures = {way: image.picture(*way) for way in set(ways)}
        except DamagedImageError as error:
            return error
        return [pictures[way] for way in ways]

    def readable() -> Iterator[tuple[str, list[Picture]]]:
        for image, pictures in zip(inputs, in_parallel(read, inputs), strict=True):
            if isinstance(pictures, list):
                yield image.name, pictures
            elif on_damage:
                on_damage(pictures)
            else:
                raise DamagedImageError(f"Cannot read {pictures}.")

    stream = readable()
    while chunk := list(itertools.islice(stream, images_at_once(scorers))):
        parts = [scorer([pictures[n] for _, pictures in chunk]) for n, scorer in enumerate(scorers)]
        yield from zip((name for name, _ in chunk), mean_probability(parts), strict=True)
