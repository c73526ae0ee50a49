"""Images as their files have them, wherever those lie."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from classicnets.storage import cache_folder, digest, file_stamp, sole_writer, whole_or_absent

INDEX_VERSION = 1


class Encoded(ABC):
    """`origin` tells this collection from any other, and so names its cache."""

    origin: str

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def name(self, number: int) -> str: ...

    @abstractmethod
    def open(self, number: int) -> IO[bytes]: ...

    @abstractmethod
    def stamps(self) -> np.ndarray:
        """A uint64 an image, which changes when the image does."""


@dataclass(frozen=True, eq=False)
class Files(Encoded):
    origin: str
    folder: Path
    paths: Sequence[str]

    def __len__(self) -> int:
        return len(self.paths)

    def name(self, number: int) -> str:
        return f"{self.folder}/{self.paths[number]}"

    def open(self, number: int) -> IO[bytes]:
        return open(self.name(number), "rb")

    def stamps(self) -> np.ndarray:
        stamps = (digest(path, file_stamp(f"{self.folder}/{path}")) for path in self.paths)
        return np.fromiter(stamps, np.uint64, len(self))


@dataclass(frozen=True, eq=False)
class Members(Encoded):
    """Stretches of larger files. `index` gives each one's archive, offset, size and name."""

    archives: Sequence[Path]
    index: np.ndarray

    @property
    def origin(self) -> str:  # type: ignore[override]
        return str(self.archives[0].resolve())

    def __len__(self) -> int:
        return len(self.index)

    def name(self, number: int) -> str:
        member = self.index[number]
        return f"{self.archives[member['archive']]}:{member['name'].decode(errors='replace')}"

    def open(self, number: int) -> IO[bytes]:
        member = self.index[number]
        with open(self.archives[member["archive"]], "rb") as file:
            file.seek(member["offset"])
            return io.BytesIO(file.read(member["size"]))

    def stamps(self) -> np.ndarray:
        archives = np.array([file_stamp(path) for path in self.archives], np.uint64)
        return archives[self.index["archive"]] ^ self.index["offset"].astype(np.uint64)


Member = tuple[int, int, str, str]
"""Offset, size, name and label."""


def index_archives(
    archives: Sequence[Path], scan: Callable[[Path], Iterable[Member]], *options: object
) -> np.ndarray:
    """The archives' members. Scanning reads all through them, so the result is kept."""
    key = digest(INDEX_VERSION, options, *map(file_stamp, archives))
    path = cache_folder("indexes") / f"{key:016x}.npy"
    with sole_writer(path):
        if not path.exists():
            parts = [_columns(n, scan(archive)) for n, archive in enumerate(archives)]
            columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
            formats = [column.dtype for column in columns]
            index = np.rec.fromarrays(
                columns, formats=formats, names="archive,offset,size,name,label"
            )
            with whole_or_absent(path) as partial, open(partial, "wb") as file:
                np.save(file, index)
        return np.load(path)


def _columns(archive: int, members: Iterable[Member]) -> list[np.ndarray]:
    rows = np.array(list(members), object).reshape(-1, 4)
    texts = [np.array([t.encode(errors="replace") for t in rows[:, n]], bytes) for n in (2, 3)]
    return [np.full(len(rows), archive, np.int32), *rows[:, :2].T.astype(np.int64), *texts]
