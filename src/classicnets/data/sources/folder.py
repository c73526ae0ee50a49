"""A folder of images, with its splits and classes given by subfolders or by tables."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from classicnets.data.photos.encoded import Files
from classicnets.data.sources.files import find_files, is_hidden
from classicnets.data.sources.listing import SPLITS, Labelled, Listing, fold, number_classes, some
from classicnets.data.sources.table import ImageNames, Table
from classicnets.errors import UserError, require
from classicnets.settings import DataSettings


def read(root: Path, settings: DataSettings) -> Listing:
    require(root.is_dir(), f"data.path must be a folder; {root} is a file.")
    root = _unwrapped(root)
    contents = find_files(root)
    require(contents.images, f"{root} has no images.")
    tables = [root / path for path in contents.tables if path.count("/") <= 1]
    if settings.labels:
        tables = [Path(settings.labels).expanduser()]
        require(tables[0].is_file(), f"data.labels is {tables[0]}, which is no file.")
    sorter = Sorter(root, tables, settings, list(contents.notes()))
    sorter.label(sorter.parts(contents.images))
    require(sorter.splits, f"{root} has no labelled images. {' '.join(sorter.notes)}")
    splits = {split: labelled_files(root, split, rows) for split, rows in sorter.splits.items()}
    return Listing.named(splits, root, sorter.notes)


def labelled_files(root: Path, split: str, labels: Mapping[str, str]) -> Labelled:
    paths = sorted(labels)
    files = Files(f"{root.resolve()}:{split}", root, paths)
    return Labelled(files, np.array([labels[path] for path in paths], object))


@dataclass
class Sorter:
    """Gathers each split's labels, by path, and notes what it leaves out."""

    root: Path
    tables: list[Path]
    settings: DataSettings
    notes: list[str]
    splits: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def parts(self, paths: list[str]) -> dict[str | None, list[str]]:
        """The paths in each split's folder; or, under None, all of them."""
        folders = defaultdict(list)
        for path in paths:
            folders[path.partition("/")[0] if "/" in path else ""].append(path)
        named = {name: SPLITS[fold(name)] for name in folders if fold(name) in SPLITS}
        others = sorted(set(folders) - set(named) - {""})
        nested = any(path.count("/") > 1 for name in named for path in folders[name])
        # Among vehicles, train is a class.
        if not named or (others and len(named) == 1 and not nested):
            return {None: paths}
        require(
            len(set(named.values())) == len(named),
            f"{self.root} has two folders for one split, among {some(list(named))}.",
        )
        require(
            len(named) > 1 or not others,
            f"Cannot tell whether {some(list(named))} in {self.root} is a split or a class like "
            f"{some(others)}. Call the other splits val and test, or point data.path at it.",
        )
        self._leave_out(
            [path for path in paths if path.partition("/")[0] not in named], "in no split"
        )
        in_order = sorted(named, key=lambda name: named[name] != "train")
        return {named[name]: folders[name] for name in in_order}

    def label(self, parts: dict[str | None, list[str]]) -> None:
        """Class folders count wherever there are some, unless `data.labels` names a table."""
        by_folder, unsorted = {}, {}
        for split, paths in parts.items():
            by_folder[split] = labels = _class_folders(paths, depth=1 if split else 0)
            classes = set(labels.values())
            known = number_classes(classes, sorted(set(by_folder.get("train", {}).values())))
            is_sorted = len(classes) > 1 or (split != "train" and known and "train" not in unsorted)
            if not is_sorted or len(labels) <= len(paths) / 2:
                unsorted[split] = paths
        self._read_tables(parts if self.settings.labels else unsorted)
        tabled = set().union(*self.splits.values())
        for split, paths in parts.items():
            labels = by_folder[split]
            if not tabled.isdisjoint(paths):
                self._leave_out([path for path in paths if path not in tabled], "in no table")
            elif split not in unsorted or (split is None and len(labels) == len(paths)):
                self._leave_out(
                    [path for path in paths if path not in labels], "in no class folder"
                )
                self.splits[split or "train"] = labels
            elif split == "test":
                self._leave_out(paths, "with no labels")
            else:
                raise UserError(
                    f"Images such as {self.root / paths[0]} have no labels. Put them in a folder "
                    "for each class, or add a CSV file of their names and labels."
                )

    def _read_tables(self, parts: dict[str | None, list[str]]) -> None:
        sources: dict[str, Path] = {}
        for path, owner in self._candidates() if parts else ():
            splits = {
                image: split
                for split, images in parts.items()
                if None in (split, owner) or split == owner
                for image in images
            }
            table = Table.open(path, ImageNames(list(splits))) if splits else None
            require(
                table or not self.settings.labels,
                f"No column of {path} names an image in {self.root}.",
            )
            if not table or (owner == "test" and not table.has_labels):
                continue
            if table.holds_predictions and not self.settings.labels:
                continue
            for number, row in table.read(self.settings.label_column).items():
                image = table.images.paths[number]
                require(
                    sources.setdefault(image, path) == path,
                    f"'{image}' is in {sources[image]} and {path}. Choose one with data.labels.",
                )
                self.splits[splits[image] or row.split or owner or "train"][image] = row.label

    def _candidates(self) -> Iterator[tuple[Path, str | None]]:
        """The files that may hold labels, each with the split that its name or folder gives."""
        for path in self.tables:
            in_split = path.parent.parent == self.root and SPLITS.get(fold(path.parent.name))
            owner, name = in_split or _split_in(path.name), fold(path.name)
            if name.endswith((".csv", ".tsv")):
                likely = "submission" not in name  # Kaggle's samples hold made-up labels
            else:  # a licence may list the images too, beside their photographers
                likely = bool(_split_in(name) or re.search("label|annotation", name))
                likely &= path.with_suffix(".csv") not in self.tables
            if likely or self.settings.labels:
                yield path, owner

    def _leave_out(self, paths: Sequence[str], reason: str) -> None:
        if paths:
            self.notes.append(f"Left out {len(paths):,} image(s) {reason}: {some(paths, 2)}.")


def _class_folders(paths: list[str], depth: int) -> dict[str, str]:
    parts = ((path, path.split("/")) for path in paths)
    return {path: sys.intern(names[depth]) for path, names in parts if len(names) > depth + 1}


def _split_in(name: str) -> str | None:
    splits = {SPLITS[word] for word in re.split(r"[^a-z]+", fold(name)) if word in SPLITS}
    return splits.pop() if len(splits) == 1 else None


def _unwrapped(root: Path) -> Path:
    """Unzipping often leaves all the subfolders in one more folder."""
    entries = [entry for entry in root.iterdir() if not is_hidden(entry.name)]
    if len(entries) == 1 and entries[0].is_dir() and fold(entries[0].name) not in SPLITS:
        inner = (entry for entry in entries[0].iterdir() if not is_hidden(entry.name))
        if any(entry.is_dir() or entry.suffix.lower() in (".csv", ".tsv") for entry in inner):
            return entries[0]
    return root
