"""CIFAR-10 and CIFAR-100, in their binary or their Python form, packed or not."""

import io
import pickle
import re
import tarfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from classicnets.data.sources import folder
from classicnets.data.sources.listing import Labelled, Listing
from classicnets.errors import UserError, require
from classicnets.settings import DataSettings

PIXELS = 3 * 32 * 32
BATCHES = {
    "cifar10": {"train": [f"data_batch_{n}" for n in range(1, 6)], "test": ["test_batch"]},
    "cifar100": {"train": ["train"], "test": ["test"]},
}
# In the order of a binary record's first bytes; the default is the last.
LABELS = {"cifar10": ["label"], "cifar100": ["coarse_label", "fine_label"]}
NAME_FILES = {
    "label": ("batches.meta.txt", "batches.meta"),
    "coarse_label": ("coarse_label_names.txt", "meta"),
    "fine_label": ("fine_label_names.txt", "meta"),
}


def read(path: Path, settings: DataSettings) -> Listing:
    require(
        settings.name in BATCHES, f"data.name must be {' or '.join(BATCHES)} for CIFAR's files."
    )
    batches, kinds = BATCHES[settings.name], LABELS[settings.name]
    files = _files(path, settings.name)
    if not files:
        return folder.read(path, settings)
    kind = settings.label_column or kinds[-1]
    require(kind in kinds, f"data.label_column must be {' or '.join(kinds)} for {settings.name}.")
    binary = f"{batches['train'][0]}.bin" in files

    def content(name: str) -> bytes:
        require(name in files, f"{path} has no {name}. Download {settings.name} again.")
        require(files[name], f"{name} in {path} is cut off: it is empty.")
        return files[name]

    def batch(name: str) -> tuple[np.ndarray, np.ndarray]:
        if binary:
            records = np.frombuffer(content(f"{name}.bin"), np.uint8).reshape(
                -1, len(kinds) + PIXELS
            )
            return records[:, len(kinds) :], records[:, kinds.index(kind)]
        stored = unpickle(content(name))
        labels = np.array(stored[f"{kind}s"], int)
        return stored["data"].values.reshape(len(labels), PIXELS), labels

    splits, name = {}, ""
    try:
        for split, names in batches.items():
            parts = []
            for name in names:
                parts.append(batch(name))
            planes, labels = map(np.concatenate, zip(*parts, strict=True))
            images = np.ascontiguousarray(planes.reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1))
            splits[split] = Labelled(images, labels)
        name = NAME_FILES[kind][0 if binary else 1]
        classes = (
            content(name).decode().split() if binary else unpickle(content(name))[f"{kind}_names"]
        )
    except (
        pickle.UnpicklingError,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise UserError(f"{name} in {path} is cut off or is not CIFAR's: {error}.") from None
    return Listing.numbered(splits, list(map(str, classes)), path)


def _files(path: Path, name: str) -> dict[str, bytes]:
    """The contents of the folder or archive that has the first training batch."""
    first = BATCHES[name]["train"][0]
    for pattern in (f"{first}.bin", first, f"*/{first}.bin", f"*/{first}"):
        for file in sorted(path.glob(pattern)):
            if file.is_file():
                return {f.name: f.read_bytes() for f in file.parent.iterdir() if _is_cifars(f)}
    archives = sorted(path.glob(f"cifar-{name.removeprefix('cifar')}-*.tar*"))
    for archive in [path] if path.is_file() else archives:
        try:
            with tarfile.open(archive, "r|*") as members:
                files = ((Path(m.name).name, members.extractfile(m)) for m in members if m.isfile())
                return {name: file.read() for name, file in files if file}
        except (tarfile.TarError, EOFError, zlib.error) as error:
            raise UserError(f"{archive} is cut off or is no tar file ({error}).") from None
    return {}


def _is_cifars(path: Path) -> bool:
    return path.is_file() and bool(re.search(r"batch|meta|names|^(train|test)(\.bin)?$", path.name))


class _Dtype:
    def __init__(self, code: str, *_: object) -> None:
        if code != "u1":
            raise pickle.UnpicklingError(f"it holds an array of {code}, not of bytes")

    def __setstate__(self, _: object) -> None:
        pass


class _Array:
    """Stands in for NumPy's array, whose own unpickling trusts the file with raw memory."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        *_, shape, _, column_major, raw = state
        values = np.frombuffer(raw.encode("latin1") if isinstance(raw, str) else raw, np.uint8)
        self.values = values.reshape(shape, order="F" if column_major else "C")


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in ("_reconstruct", "ndarray", "dtype"):
            return _Dtype if name == "dtype" else _Array
        if (module, name) == ("_codecs", "encode"):  # how Python 3 writes bytes for Python 2
            return lambda text, _: text
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only arrays are admitted")


def unpickle(content: bytes) -> dict[str, Any]:
    stored = _ArraysOnly(io.BytesIO(content), encoding="latin1").load()
    return {key.decode() if isinstance(key, bytes) else key: value for key, value in stored.items()}
