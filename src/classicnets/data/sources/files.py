"""Finding the images under a folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from classicnets.data.photos.decoding import header_size
from classicnets.data.sources.listing import some
from classicnets.errors import require

# With kinds that we cannot decode, so that such a photo is reported and not passed over.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif"),
    *(".ppm", ".pgm", ".pbm", ".heic", ".heif", ".avif", ".jxl", ".jp2", ".dcm"),
)
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
MAX_IMAGES = 20_000_000


@dataclass
class Contents:
    """Sorted paths relative to the folder, with slashes."""

    images: list[str] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)

    def notes(self) -> Iterator[str]:
        kinds = {
            "hidden file(s) or folder(s)": self.hidden,
            "file(s) that are no images": self.others,
            "empty folder(s)": self.empty,
        }
        for kind, paths in kinds.items():
            if paths:
                yield f"Left out {len(paths):,} {kind}: {some(paths, 2)}."


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN")


def find_files(root: Path) -> Contents:
    contents = Contents()

    def visit(prefix: str, above: frozenset[str]) -> None:
        folder = os.path.realpath(root / prefix)
        if folder in above:  # a link that leads back up
            return
        with os.scandir(folder) as entries:
            listed = sorted((entry.name, entry.is_dir()) for entry in entries)
        if prefix and not listed:
            contents.empty.append(prefix)
        for name, is_folder in listed:
            if is_hidden(name):
                contents.hidden.append(prefix + name)
            elif is_folder:
                visit(f"{prefix}{name}/", above | {folder})
            elif name.lower().endswith(TABLE_SUFFIXES):
                contents.tables.append(prefix + name)
            elif name.lower().endswith(IMAGE_SUFFIXES) or is_image(Path(folder, name)):
                contents.images.append(prefix + name)
            else:
                contents.others.append(prefix + name)
        require(len(contents.images) <= MAX_IMAGES, f"{root} has over {MAX_IMAGES:,} images.")

    visit("", frozenset())
    return contents


def is_image(path: Path) -> bool:
    """By its extension, or else by how it starts."""
    if path.name.lower().endswith(IMAGE_SUFFIXES):
        return True
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return header_size(file) is not None
