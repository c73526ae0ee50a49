"""What a data set holds, and what is wrong with it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.cells import cell_len

from classicnets.data.colours import Colours
from classicnets.data.dataset import Dataset, Split
from classicnets.terminal import printable

BYTES_AT_ONCE = 2**25
CLASSES_SHOWN, DUPLICATES_SHOWN = 30, 10


@dataclass(frozen=True)
class DataReport:
    """`counts` is by split and class. `sizes` has each image's height and width.

    `duplicates` has the names of images with the same pixels, where they lie in several splits.
    """

    class_names: tuple[str, ...]
    counts: dict[str, np.ndarray]
    sizes: np.ndarray
    damaged: tuple[str, ...]
    duplicates: list[list[str]]
    colours: Colours
    notes: tuple[str, ...]
    sheet: Path

    @classmethod
    def of(cls, dataset: Dataset, colours: Colours, sheet: Path) -> DataReport:
        names, splits = dataset.class_names, dataset.splits
        counts = {name: np.bincount(s.labels, minlength=len(names)) for name, s in splits.items()}
        sizes = np.concatenate([_sizes(split) for split in splits.values()])
        duplicates = _duplicates(dataset)
        return cls(names, counts, sizes, dataset.damaged, duplicates, colours, dataset.notes, sheet)

    def __str__(self) -> str:
        return printable("\n".join([*self._class_table(), "", *self._findings(), *self.notes]))

    def _class_table(self) -> Iterator[str]:
        counts = np.stack(list(self.counts.values()), axis=1)
        shown, heading = np.arange(len(counts)), f"{len(counts):,} classes"
        if len(counts) > CLASSES_SHOWN:
            by_size = np.argsort(counts[:, 0], kind="stable")
            shown, heading = np.r_[by_size[:5], by_size[-5:]], f"{heading}: smallest and largest"
        rows = [
            (heading, list(self.counts)),
            *((printable(self.class_names[n]), [f"{c:,}" for c in counts[n]]) for n in shown),
            ("all", [f"{count:,}" for count in counts.sum(axis=0)]),
        ]
        width = max(cell_len(name) for name, _ in rows)
        for name, cells in rows:
            yield name + " " * (width - cell_len(name)) + "".join(f"{c:>12}" for c in cells)

    def _findings(self) -> Iterator[str]:
        by_area = self.sizes[np.argsort(self.sizes.astype(int).prod(axis=1))]
        least, median, most = (f"{w:,}x{h:,}" for h, w in by_area[[0, len(by_area) // 2, -1]])
        alike = (self.sizes == self.sizes[0]).all()
        yield f"sizes       {f'all {least}' if alike else f'{least} to {most}, median {median}'}"
        yield f"mean        {_numbers(self.colours.mean, 1)} (of 255, in the training split)"
        yield f"deviation   {_numbers(self.colours.std, 1)}"
        for number, axis in enumerate(self.colours.components[::-1]):
            if (length := np.linalg.norm(axis)) >= 0.05 or not number:
                direction = _numbers(axis / max(length, 1e-9), 3)
                yield f"{'' if number else 'PCA':12}{length:.1f} along ({direction})"
        yield f"damaged     {len(self.damaged) or 'none'}"
        yield from (f"  {line}" for line in self.damaged)
        count = f"{len(self.duplicates):,} image(s)" if self.duplicates else "none"
        yield f"duplicates  {count} in more than one split"
        yield from (f"  {' = '.join(names[:4])}" for names in self.duplicates[:DUPLICATES_SHOWN])
        yield f"examples    {self.sheet}"


def _numbers(values: np.ndarray, decimals: int) -> str:
    return ", ".join(f"{value:z.{decimals}f}" for value in values)


def _sizes(split: Split) -> np.ndarray:
    if isinstance(split.images, np.ndarray):
        return np.tile(split.images.shape[1:3], (len(split), 1))
    return split.images.entries["extent"]


def _duplicates(dataset: Dataset) -> list[list[str]]:
    splits = list(dataset.splits.items())
    digests = [np.fromiter(_digests(split), np.uint64, len(split)) for _, split in splits]
    values, splits_with = np.unique(np.concatenate([*map(np.unique, digests)]), return_counts=True)
    groups: dict[np.uint64, list[str]] = {}
    for (name, split), own in zip(splits, digests, strict=True):
        for number in np.flatnonzero(np.isin(own, values[splits_with > 1])).tolist():
            image = (
                f"#{number}" if isinstance(split.images, np.ndarray) else split.images.name(number)
            )
            groups.setdefault(own[number], []).append(f"{image} ({name})")
    return list(groups.values())


def _digests(split: Split) -> Iterator[int]:
    step = max(1, BYTES_AT_ONCE // split.bytes_an_image)
    for start in range(0, len(split), step):
        for picture in split.batch(slice(start, start + step)).pictures():
            yield int.from_bytes(hashlib.sha256(picture.pixels.tobytes()).digest()[:8])
