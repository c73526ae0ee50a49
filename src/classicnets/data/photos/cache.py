"""The file that holds a collection's decoded images: their pixels, an index, the index's offset.

A collection that streams has the same file without the pixels.
"""

import mmap
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from classicnets.storage import whole_or_absent

VERSION = 1
FOOTER_BYTES = 8
ENTRY = np.dtype([
    ("stamp", "<u8"),
    ("offset", "<i8"),
    ("extent", "<i4", 2),  # the true height and width; zeros for a damaged image
    ("kept", "<i4", 2),
    ("mean", "<f4", 3),
    ("products", "<f4", (3, 3)),
])  # fmt: skip


@dataclass(frozen=True, eq=False)
class Cache:
    index: np.ndarray
    _mapped: mmap.mmap

    @classmethod
    def open(cls, path: Path) -> Cache | None:
        """None if there is no such file, or if it was cut off."""
        try:
            with open(path, "rb") as file:
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                file.seek(int.from_bytes(mapped[-FOOTER_BYTES:], "little"))
                return cls(np.lib.format.read_array(file), mapped)
        except OSError, ValueError, EOFError:
            return None

    @classmethod
    def write(
        cls, path: Path, images: Iterable[tuple[np.ndarray, bytes | memoryview]], count: int
    ) -> None:
        """Store `count` images, each as its entry and its pixels."""
        index = np.zeros(count, ENTRY)
        with whole_or_absent(path) as partial, open(partial, "wb") as file:
            for number, (entry, pixels) in enumerate(images):
                index[number] = entry
                index["offset"][number] = file.tell()
                file.write(pixels)
            footer = file.tell().to_bytes(FOOTER_BYTES, "little")
            np.lib.format.write_array(file, index)
            file.write(footer)

    def pixels(self, number: int, channels: int) -> np.ndarray:
        entry = self.index[number]
        return np.ndarray((*entry["kept"], channels), np.uint8, self._mapped, entry["offset"])

    def release(self) -> None:
        """Leave the pages that were read to the system, so that they do not count as ours."""
        self._mapped.madvise(mmap.MADV_DONTNEED)
