"""MNIST's IDX files: a big-endian header of sizes, then the bytes."""

import gzip
import math
import struct
import zlib
from pathlib import Path

import numpy as np

from classicnets.data.sources.listing import Labelled, Listing
from classicnets.errors import UserError, require
from classicnets.settings import DataSettings

UNSIGNED_BYTES = b"\0\0\x08"
MAX_BYTES = 2**33


def read(folder: Path, settings: DataSettings) -> Listing:
    require(folder.is_dir(), f"data.path must be the folder of the IDX files; {folder} is a file.")
    # torchvision keeps them in ROOT/MNIST/raw or ROOT/FashionMNIST/raw.
    name = settings.name.replace("_", "")
    inner = [path for path in folder.glob("*/raw") if path.parent.name.lower() == name]
    folder = next(filter(Path.is_dir, [*inner, folder / "raw"]), folder)
    splits = {"train": read_split(folder, "train"), "test": read_split(folder, "t10k")}
    return Listing.numbered(splits, settings.class_names, folder)


def read_split(folder: Path, prefix: str) -> Labelled:
    """Read the images and labels whose file names start with `prefix`."""
    image_file = _find(folder, f"{prefix}-images-idx3-ubyte")
    label_file = _find(folder, f"{prefix}-labels-idx1-ubyte")
    images, labels = read_idx(image_file, dimensions=3), read_idx(label_file, dimensions=1)
    require(
        len(images) == len(labels),
        f"{image_file} has {len(images):,} images, but {label_file.name} has "
        f"{len(labels):,} labels. Use the files of one data set.",
    )
    return Labelled(images[..., None], labels.astype(np.int32))


def read_idx(path: Path, dimensions: int) -> np.ndarray:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            magic, *shape = struct.unpack(f">4s{dimensions}I", file.read(4 + 4 * dimensions))
            require(
                magic == UNSIGNED_BYTES + bytes([dimensions]),
                f"{path} is not an IDX file of {dimensions}-dimensional bytes. Download it again.",
            )
            size = math.prod(shape)
            require(size > 0, f"{path} holds no examples.")
            require(size <= MAX_BYTES, f"{path} claims {size:,} bytes; the limit is 8 GiB.")
            content = file.read(size + 1)
    except (EOFError, gzip.BadGzipFile, struct.error, zlib.error) as error:
        raise UserError(f"{path} is cut off or damaged ({error}). Download it again.") from None
    require(len(content) <= size, f"{path} is longer than its header says. Download it again.")
    require(
        len(content) == size,
        f"{path} is cut off at {len(content):,} of {size:,} bytes. Download it again.",
    )
    return np.frombuffer(content, np.uint8).reshape(shape)


def _find(folder: Path, name: str) -> Path:
    # Some unzip tools write train-images.idx3-ubyte, and some a folder of the file's name.
    for path in sorted([*folder.iterdir(), *folder.glob("*-ubyte/*")]):
        if path.name.lower().removesuffix(".gz").replace(".", "-") == name and path.is_file():
            return path
    raise UserError(f"{folder} has no {name} or {name}.gz. Set data.path to the folder that has.")
