"""Labelled images, and their splits."""

from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Int, UInt8

from classicnets.errors import UserError


@dataclass(frozen=True)
class Split:
    images: UInt8[np.ndarray, "example height width channel"]
    labels: Int[np.ndarray, " example"]

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, indices: np.ndarray | slice) -> "Split":
        return Split(self.images[indices], self.labels[indices])


@dataclass(frozen=True)
class Dataset:
    name: str
    class_names: tuple[str, ...]
    train: Split
    test: Split
    validation: Split | None = None
    note: str | None = None

    @property
    def splits(self) -> dict[str, Split]:
        named = {"train": self.train, "validation": self.validation, "test": self.test}
        return {name: split for name, split in named.items() if split is not None}

    def check_labels(self, classes: int, remedy: str) -> None:
        """Compiled code takes a label that is out of range in silence."""
        for name, split in self.splits.items():
            wrong = np.flatnonzero((split.labels < 0) | (split.labels >= classes))
            if len(wrong):
                raise UserError(
                    f"Label {split.labels[wrong[0]]} in the {name} split of {self.name} "
                    f"is out of range for {classes} classes. {remedy}"
                )

    def hold_out(self, share: float, seed: int) -> "Dataset":
        """Move `share` of each class from training to validation, but never its last example."""
        shuffled = np.random.default_rng(seed).permutation(len(self.train))
        by_class = shuffled[np.argsort(self.train.labels[shuffled], kind="stable")]
        held = np.zeros(len(self.train), bool)
        for members in np.split(by_class, np.cumsum(np.bincount(self.train.labels))[:-1]):
            held[members[: min(round(share * len(members)), len(members) - 1)]] = True
        if not held.any():
            return self
        return replace(self, train=self.train.take(~held), validation=self.train.take(held))
