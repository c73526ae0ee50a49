"""Scoring one network, or several together, on labelled images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from classicnets.data.dataset import Split
from classicnets.inference.prediction import images_at_once
from classicnets.inference.protocols import Scorer, mean_probability
from classicnets.terminal import aligned, printable, progress_bar

CLASSES_SHOWN, MATRIX_SHOWN, MAX_MATRIX = 30, 12, 5000


@dataclass(frozen=True)
class Scores:
    accuracy: float
    top5_accuracy: float
    loss: float
    examples: int

    def describe(self, method: object) -> str:
        return (
            f"accuracy {self.accuracy:.2%}, top-5 {self.top5_accuracy:.2%}, "
            f"loss {self.loss:.3f} on {self.examples:,} images ({method})"
        )


class Outcomes(NamedTuple):
    """For each image: the predicted class and its probability, and the true one's rank and loss."""

    predicted: Any
    probability: Any
    rank: Any
    loss: Any

    @classmethod
    def of(cls, logs: Any, labels: Any) -> Outcomes:
        """From log-probabilities, in NumPy or in JAX. A tie goes to the lower class."""
        xp = logs.__array_namespace__()
        own = xp.take_along_axis(logs, labels[:, None], axis=1)
        earlier = xp.arange(logs.shape[1]) < labels[:, None]
        rank = xp.where(earlier, ~(logs < own), ~(logs <= own)).sum(axis=1)
        return cls(logs.argmax(axis=1), xp.exp(logs.max(axis=1)), rank, -own[:, 0])

    @classmethod
    def joined(cls, parts: Sequence[Outcomes], count: int) -> Outcomes:
        """The first `count`, which leaves out any padding."""
        return cls(*(np.concatenate(column)[:count] for column in zip(*parts, strict=True)))

    @property
    def scores(self) -> Scores:
        top1, top5, loss = (
            float(x.mean(dtype=float)) for x in (self.rank < 1, self.rank < 5, self.loss)
        )
        return Scores(top1, top5, loss, len(self.rank))


@dataclass(frozen=True)
class ClassScores:
    """Precision is None for a class that was never predicted, and recall for one with no images."""

    label: str
    examples: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Evaluation(Scores):
    """`classes` are those that were there or were predicted.

    `confusion` counts by true class (rows) and predicted class, in their order.
    """

    split: str
    protocol: str
    method: str
    networks: int
    skipped_images: int
    classes: list[ClassScores]
    confusion: list[list[int]] | None

    def __str__(self) -> str:
        method = self.method + f", mean of {self.networks} networks" * (self.networks > 1)
        return printable("\n".join([*self._table(), "", f"{self.split} {self.describe(method)}"]))

    def _table(self) -> Iterator[str]:
        matrix = self.confusion if len(self.classes) <= MATRIX_SHOWN else None
        heading, shown = "class", [n for n, c in enumerate(self.classes) if matrix or c.examples]
        if len(shown) > CLASSES_SHOWN:
            heading = "worst classes"
            shown = sorted(shown, key=lambda n: self.classes[n].recall or 0)[:10]
        rows = [[heading, "images", "precision", "recall"]]
        rows[0] += ["  as 1", *map(str, range(2, len(shown) + 1))] if matrix else []
        for n in shown:
            each = self.classes[n]
            shares = ("-" if x is None else f"{x:.1%}" for x in (each.precision, each.recall))
            name = f"{n + 1:2} " * bool(matrix) + each.label
            counts = map(str, matrix[n] if matrix else ())
            rows.append([name, f"{each.examples:,}", *shares, *counts])
        return aligned(rows)


def score(scorers: Sequence[Scorer], splits: Sequence[Split]) -> Outcomes:
    """Those of the mean prediction. Each scorer has its `split`."""
    labels, parts = splits[0].labels, []
    step = min(len(labels), images_at_once(scorers))
    with progress_bar(f"Scoring {len(labels):,} images", len(labels)) as advance:
        for start in range(0, len(labels), step):
            part = slice(start, start + step)
            pictures = (split.batch(part).pictures() for split in splits)
            logs = mean_probability(
                [s(own, step) for s, own in zip(scorers, pictures, strict=True)]
            )
            parts.append(Outcomes.of(logs, labels[part]))
            advance(len(logs))
    return Outcomes.joined(parts, len(labels))


def by_class(
    labels: np.ndarray, predicted: np.ndarray, names: Sequence[str]
) -> tuple[list[ClassScores], list[list[int]] | None]:
    present, numbers = np.unique([labels, predicted], return_inverse=True)
    true, guessed = numbers.reshape(2, -1)
    count = len(present)
    examples, guesses, hits = (
        np.bincount(x, minlength=count).tolist() for x in (true, guessed, true[true == guessed])
    )
    classes = [
        ClassScores(
            names[label], there, right / said if said else None, right / there if there else None
        )
        for label, there, said, right in zip(present, examples, guesses, hits, strict=True)
    ]
    if count > MAX_MATRIX:
        return classes, None
    pairs = np.bincount(true * count + guessed, minlength=count**2)
    return classes, pairs.reshape(count, count).tolist()
