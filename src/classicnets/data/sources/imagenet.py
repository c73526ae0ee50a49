"""ImageNet as it is distributed: by its makers, by Kaggle, or sorted into class folders."""

import io
import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from classicnets.data.photos.encoded import Member, Members, index_archives
from classicnets.data.sources.files import IMAGE_SUFFIXES, find_files, is_hidden
from classicnets.data.sources.folder import labelled_files
from classicnets.data.sources.listing import Labelled, Listing, some
from classicnets.data.sources.table import ImageNames, Table
from classicnets.errors import UserError, require
from classicnets.settings import DataSettings

FOLDERS = ("", "ILSVRC/Data/CLS-LOC", "Data/CLS-LOC")
NAMES = {
    "train": ("train", "ILSVRC2012_img_train"),
    "validation": ("val", "valid", "validation", "ILSVRC2012_img_val"),
}
LABEL_FILES = ("LOC_val_solution.csv", "ILSVRC2012_devkit_t12", "ILSVRC2012_devkit_t12.tar.gz")
GROUND_TRUTH = "ILSVRC2012_validation_ground_truth.txt"
WORDNET_ID = re.compile(r"n\d{8}")


def read(root: Path, settings: DataSettings) -> Listing:
    splits = {}
    notes: list[str] = []
    for split, names in NAMES.items():
        places = (
            root / f / (name + end) for end in ("", ".tar") for f in FOLDERS for name in names
        )
        if not (place := next(filter(Path.exists, places), None)):
            continue
        archives = [place] if place.is_file() else sorted(place.glob("n*.tar"))
        contents = find_files(place) if place.is_dir() else None
        if contents and contents.images:
            notes += contents.notes()
            labels = _labels(contents.images, split, place, root, settings)
            splits[split] = labelled_files(
                place, split, dict(zip(contents.images, labels, strict=True))
            )
        else:
            require(archives, f"{place} has no images.")
            index = index_archives(archives, _members)
            require(len(index), f"{place} has no images.")
            paths = [name.decode() for name in index["name"]]
            order = np.argsort(np.array(paths, object))
            labels = _labels(paths, split, place, root, settings)
            splits[split] = Labelled(
                Members(archives, index[order]), np.array(labels, object)[order]
            )
    require(
        splits,
        f"{root} has neither train and val folders nor ILSVRC2012_img_train.tar and "
        "ILSVRC2012_img_val.tar.",
    )
    return Listing.named(splits, root, notes)


def _labels(
    paths: list[str], split: str, place: Path, root: Path, settings: DataSettings
) -> list[str]:
    """WordNet ids, which the training images have in their folder's name or in their own."""
    found = [WORDNET_ID.search(path) for path in paths]
    if split == "train" or all(found):
        strangers = [path for path, match in zip(paths, found, strict=True) if not match]
        require(
            not strangers,
            f"{some(strangers)} in {place} has no WordNet id such as n01440764. "
            "For classes with other names, use data=folder.",
        )
        return [match[0] for match in found if match]
    labels = _validation_labels(root, settings, paths)
    stems = [PurePosixPath(path).stem for path in paths]
    missing = [stem for stem in stems if stem not in labels]
    require(not missing, f"The label file has no label for {some(missing)} in {place}.")
    return [labels[stem] for stem in stems]


def _validation_labels(root: Path, settings: DataSettings, paths: list[str]) -> dict[str, str]:
    places = [
        folder / name for folder in (root, root.parent) for name in (*LABEL_FILES, GROUND_TRUTH)
    ]
    given = settings.labels and Path(settings.labels).expanduser()
    path = given or next((place for place in places if place.exists()), None)
    if not (path and path.exists()):
        raise UserError(
            f"The validation images in {root} are not in class folders, and there is no "
            f"{given or ' or '.join(LABEL_FILES[::2])}. Put it there, or name it with data.labels."
        )
    if path.suffix.lower() not in (".csv", ".tsv"):
        return _devkit_labels(path)
    table = Table.open(path, ImageNames(paths))
    if not table:
        raise UserError(f"{path} names none of the validation images.")
    rows = table.read(None, partial=True)
    # Kaggle's cells go on with boxes: n01751748 111 108 441 193.
    labels = {
        PurePosixPath(paths[number]).stem: row.label.split()[0] for number, row in rows.items()
    }
    require(all(map(WORDNET_ID.fullmatch, labels.values())), _bare_numbers(path))
    return labels


def _devkit_labels(path: Path) -> dict[str, str]:
    """The ground truth has the devkit's own numbers, which only its meta.mat explains."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        files = dict(_devkit_files(path))
        require(GROUND_TRUTH in files, f"{path} is not the 2012 devkit: it has no {GROUND_TRUTH}.")
        require("meta.mat" in files, _bare_numbers(path))
        synsets = loadmat(io.BytesIO(files["meta.mat"]), squeeze_me=True)["synsets"]
        ids = {int(synset["ILSVRC2012_ID"]): str(synset["WNID"]) for synset in synsets}
        numbers = enumerate(files[GROUND_TRUTH].split(), 1)
        return {f"ILSVRC2012_val_{image:08}": ids[int(number)] for image, number in numbers}
    except (tarfile.TarError, zlib.error, EOFError, MatReadError, LookupError, ValueError) as error:
        raise UserError(f"The devkit {path} is cut off or damaged ({error!r}).") from None


def _devkit_files(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.suffix.lower() == ".txt":
        yield GROUND_TRUTH, path.read_bytes()
        yield from ((file.name, file.read_bytes()) for file in path.parent.glob("meta.mat"))
    elif path.is_dir():
        for name in (GROUND_TRUTH, "meta.mat"):
            yield from ((name, file.read_bytes()) for file in path.rglob(name))
    else:
        with tarfile.open(path) as archive:
            for member in archive:
                name = PurePosixPath(member.name).name
                if name in (GROUND_TRUTH, "meta.mat") and (file := archive.extractfile(member)):
                    yield name, file.read()


def _bare_numbers(path: Path) -> str:
    return (
        f"{path} has numbers for labels, and lists of ImageNet's classes differ in their order. "
        "Give the whole devkit, with its meta.mat, or Kaggle's LOC_val_solution.csv."
    )


def _members(path: Path) -> Iterator[Member]:
    try:
        with open(path, "rb") as file:
            yield from _walk(file, f"{path.stem}/" if WORDNET_ID.fullmatch(path.stem) else "", 0)
    except tarfile.TarError as error:
        raise UserError(f"{path} is cut off, or is not a plain tar file ({error}).") from None


def _walk(file: IO[bytes], prefix: str, start: int) -> Iterator[Member]:
    """The training archive holds an archive for each class."""
    with tarfile.open(fileobj=file, mode="r:") as archive:
        for member in archive:
            name = PurePosixPath(member.name)
            if not member.isfile() or any(map(is_hidden, name.parts)):
                continue
            if name.suffix == ".tar" and (inner := archive.extractfile(member)):
                yield from _walk(inner, f"{name.stem}/", start + member.offset_data)
            elif name.suffix.lower() in IMAGE_SUFFIXES:
                yield start + member.offset_data, member.size, f"{prefix}{name}", ""
        # tarfile takes a file that is cut off between two members for a whole one.
        file.seek(archive.offset)
        if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it has no end mark")
