"""Labelled images, and their splits."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int, UInt8

from classicnets.data.colours import Colours
from classicnets.data.photos.decoding import Picture
from classicnets.data.photos.store import Photos


def content_digest(parts: Iterable[bytes | np.ndarray]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return digest.hexdigest()


class Batch(NamedTuple):
    """With `extents`, the images' true heights and widths, each lies in a corner of the canvas.

    An axis that is longer than the canvas was shrunk to it.
    """

    images: UInt8[Any, "... height width channel"]
    extents: Int[Any, "... 2"] | None
    labels: Int[Any, "..."]  # noqa: UP037 (a shape, not a forward reference)

    def pictures(self) -> list[Picture]:
        """Each image of a flat batch, without the canvas around it."""
        full = [self.images.shape[1:3]] * len(self.images)
        extents = full if self.extents is None else self.extents.tolist()
        return [Picture(x[:h, :w], (h, w)) for x, (h, w) in zip(self.images, extents, strict=True)]


@dataclass(frozen=True)
class Split:
    images: UInt8[np.ndarray, "example height width channel"] | Photos
    labels: Int[np.ndarray, " example"]

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def bytes_an_image(self) -> int:
        return math.prod(self.images.shape[1:]) * getattr(self.images, "itemsize", 1)

    @property
    def streams(self) -> bool:
        return isinstance(self.images, Photos) and not self.images.cache

    @property
    def fingerprint(self) -> str:
        """The same only for the very same files or arrays."""
        content = (
            self.images if isinstance(self.images, np.ndarray) else self.images.entries["stamp"]
        )
        return content_digest([content])[:16]

    def take(self, indices: np.ndarray | slice) -> Split:
        return Split(self.images[indices], self.labels[indices])

    def batch(self, indices: np.ndarray | slice) -> Batch:
        """The pixels of some examples. `indices` may have any shape."""
        images, labels = self.images[indices], self.labels[indices]
        if isinstance(images, np.ndarray):
            return Batch(images, None, labels)
        extents = images.entries["extent"].copy() if images.decoder.frame.whole else None
        return Batch(images.load(), extents, labels)

    def colours(self, channels: int) -> Colours:
        if isinstance(self.images, np.ndarray):
            return Colours.fit(self.images, channels)
        entries = self.images.entries
        mean, products = (entries[key].mean(axis=0, dtype=float) for key in ("mean", "products"))
        return Colours.from_moments(mean, products, channels)


class HeldOut(NamedTuple):
    """How validation images were drawn from the training split with this fingerprint."""

    fingerprint: str
    share: float
    seed: int


@dataclass(frozen=True)
class Dataset:
    """`notes` tell the user what was left out. `damaged` has a line for each unreadable image."""

    name: str
    class_names: tuple[str, ...]
    train: Split
    test: Split | None = None
    validation: Split | None = None
    notes: tuple[str, ...] = ()
    damaged: tuple[str, ...] = ()
    held_out: HeldOut | None = None

    @property
    def splits(self) -> dict[str, Split]:
        named = {"train": self.train, "validation": self.validation, "test": self.test}
        return {name: split for name, split in named.items() if split is not None}

    def hold_out(self, share: float, seed: int) -> Dataset:
        """Move `share` of each class from training to validation, but never its last example."""
        shuffled = np.random.default_rng(seed).permutation(len(self.train))
        by_class = shuffled[np.argsort(self.train.labels[shuffled], kind="stable")]
        held = np.zeros(len(self.train), bool)
        for members in np.split(by_class, np.cumsum(np.bincount(self.train.labels))[:-1]):
            held[members[: min(round(share * len(members)), len(members) - 1)]] = True
        if not held.any():
            return self
        train, validation = self.train.take(~held), self.train.take(held)
        how = HeldOut(self.train.fingerprint, share, seed)
        return replace(self, train=train, validation=validation, held_out=how)
