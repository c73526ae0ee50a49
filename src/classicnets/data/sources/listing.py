"""What every source gives: its images, decoded or not, with one numbering of the classes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from classicnets.data.photos.encoded import Encoded
from classicnets.errors import UserError, require
from classicnets.settings import MAX_CLASSES

SPLITS = {
    "train": "train", "training": "train",
    "val": "validation", "valid": "validation", "validation": "validation",
    "test": "test", "testing": "test",
}  # fmt: skip


class Labelled(NamedTuple):
    images: np.ndarray | Encoded
    labels: np.ndarray


@dataclass(frozen=True)
class Listing:
    class_names: tuple[str, ...]
    splits: Mapping[str, Labelled]
    notes: tuple[str, ...] = ()

    @classmethod
    def numbered(
        cls, splits: Mapping[str, Labelled], names: Sequence[str] | None, where: object
    ) -> Listing:
        """From labels that are numbers. Without `names`, the classes run up to the largest."""
        count = len(names) if names else 1 + max(int(part.labels.max()) for part in splits.values())
        remedy = "Check data.path and data.class_names."
        cls((), splits).check_labels(min(count, MAX_CLASSES), where, remedy)
        parts = {
            split: part._replace(labels=part.labels.astype(np.int32))
            for split, part in splits.items()
        }
        return cls(tuple(names or map(str, range(count))), _in_order(parts))

    @classmethod
    def named(
        cls, splits: Mapping[str, Labelled], where: object, notes: Iterable[str] = ()
    ) -> Listing:
        """From labels that are names. The first split decides the classes, for all of them."""
        splits = _in_order(splits)
        first = next(iter(splits))
        names = sort_classes({unicodedata.normalize("NFC", n) for n in set(splits[first].labels)})
        require(len(names) <= MAX_CLASSES, f"{where} has over {MAX_CLASSES:,} classes.")
        parts = {}
        for split, part in splits.items():
            numbers = number_classes(set(part.labels), names)
            strangers = sorted(set(part.labels) - set(numbers))
            require(
                not strangers,
                f"The {split} split of {where} has the class {some(strangers)}, which the {first} "
                "split lacks. Each image needs a class folder, or a row in a table of labels.",
            )
            labels = np.fromiter(map(numbers.__getitem__, part.labels), np.int32, len(part.labels))
            parts[split] = part._replace(labels=labels)
        return cls(tuple(names), parts, tuple(notes))

    def check_labels(self, classes: int, where: object, remedy: str) -> None:
        """Compiled code takes a label that is out of range in silence."""
        for split, (_, labels) in self.splits.items():
            wrong = labels[(labels < 0) | (labels >= classes)]
            if len(wrong):
                raise UserError(
                    f"Label {wrong[0]} in the {split} split of {where} is out of range for "
                    f"{classes:,} classes. {remedy}"
                )


def number_classes(labels: Iterable[str], names: Sequence[str]) -> dict[str, int]:
    """Where each label stands among `names`, if it does. Letter case counts only if it must."""
    exact = {name: number for number, name in enumerate(names)}
    loose = {fold(name): number for number, name in enumerate(names)}
    found = {label: exact.get(label, loose.get(fold(label))) for label in labels}
    return {label: number for label, number in found.items() if number is not None}


def sort_classes(names: Iterable[str]) -> list[str]:
    """By code point, as torchvision and ImageNet have it; but 2 before 10 if all are numbers."""
    names = sorted(names)
    return sorted(names, key=int) if all(re.fullmatch(r"-?\d{1,18}", n) for n in names) else names


def fold(text: str) -> str:
    """One form for text that differs only in letter case, or in how macOS writes accents."""
    return unicodedata.normalize("NFC", text.strip().casefold())


def some(names: Sequence[object], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"'{name}'" for name in names[:most]) + more


def _in_order(splits: Mapping[str, Labelled]) -> dict[str, Labelled]:
    return {name: splits[name] for name in SPLITS.values() if name in splits}
