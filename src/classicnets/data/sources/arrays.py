"""NumPy arrays, from an .npz file or from Python, under Keras's names or MedMNIST's."""

import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from classicnets.data.sources.listing import SPLITS, Labelled, Listing
from classicnets.errors import UserError, require
from classicnets.settings import DataSettings

ROLES = {"x": "images", "images": "images", "y": "labels", "labels": "labels"}
MAX_BYTES = 2**34


def read(path: Path, settings: DataSettings) -> Listing:
    require(path.is_file(), f"data.path must be an .npz file; {path} is a folder.")
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        require(size <= MAX_BYTES, f"{path} holds {size:,} bytes; the limit is 16 GiB.")
        with np.load(path) as arrays:
            return from_arrays(arrays, settings, path)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise UserError(f"{path} is not a whole .npz file of plain arrays: {error}.") from None


def from_arrays(arrays: Mapping[str, Any], settings: DataSettings, where: object) -> Listing:
    keys: dict[str, dict[str, str]] = {}
    for key in arrays:
        words = re.split(r"[_\W]", key.lower())
        roles, splits = ([table[w] for w in words if w in table] for table in (ROLES, SPLITS))
        if len(roles) == 1 and len(splits) == len(words) - 1 <= 1:
            keys.setdefault(splits[0] if splits else "train", {})[roles[0]] = key
    require(
        keys and all(len(pair) == 2 for pair in keys.values()),
        f"{where} must have pairs of arrays such as x_train and y_train, x_val and y_val, x_test "
        f"and y_test. It has: {', '.join(arrays) or 'none'}.",
    )
    images = {
        split: _images(arrays[pair["images"]], pair["images"]) for split, pair in keys.items()
    }
    # Decided once for all splits, or a dark one could be scaled differently.
    unit = all(x.dtype.kind in "fb" and x.max() <= 1 for x in images.values())
    parts = {}
    for split, pair in keys.items():
        labels = _labels(arrays[pair["labels"]], pair["labels"])
        require(
            len(labels) == len(images[split]),
            f"{pair['images']} has {len(images[split]):,} images, but {pair['labels']} has "
            f"{len(labels):,} labels.",
        )
        parts[split] = Labelled(_levels(images[split], unit, pair["images"]), labels)
    if any(part.labels.dtype == object for part in parts.values()):
        return Listing.named(
            {k: p._replace(labels=p.labels.astype(str)) for k, p in parts.items()}, where
        )
    names = settings.class_names or [str(name) for name in arrays.get("class_names", ())]
    return Listing.numbered(parts, names, where)


def _images(values: Any, key: str) -> np.ndarray:
    images = np.asarray(values)
    if images.ndim == 3:
        images = images[..., None]
    if images.ndim == 4 and images.shape[3] not in (1, 3) and images.shape[1] in (1, 3):
        images = images.transpose(0, 2, 3, 1)
    require(
        images.shape[3:] in [(1,), (3,)] and images.size and images.dtype.kind in "buif",
        f"{key} must be numbers of shape (images, height, width), with 1 or 3 channels if any, "
        f"not {images.dtype} of shape {np.shape(values)}.",
    )
    return images


def _levels(images: np.ndarray, unit: bool, key: str) -> np.ndarray:
    if images.dtype == np.uint8:
        return np.ascontiguousarray(images)
    low, high = images.min(), images.max()
    require(
        low >= 0 and high <= 255,
        f"{key} runs from {low:g} to {high:g}. Give pixels from 0 to 255, or from 0 to 1; "
        "they are centred and scaled for you.",
    )
    levels = np.empty(images.shape, np.uint8)
    for start in range(0, len(images), 256):
        levels[start : start + 256] = np.rint(images[start : start + 256] * (255.0 if unit else 1))
    return levels


def _labels(values: Any, key: str) -> np.ndarray:
    labels = np.asarray(values)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim == 1 and labels.dtype.kind in "OSU":
        return labels.astype(str).astype(object)
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)
    require(
        labels.ndim == 1
        and labels.dtype.kind in "buif"
        and np.isfinite(labels).all()
        and not (labels % 1).any(),
        f"{key} must have one class for each image: whole numbers, names or one-hot rows.",
    )
    return labels.astype(np.int64)
