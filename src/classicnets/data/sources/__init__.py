"""One module for each form in which people have their data."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from classicnets.data.sources import arrays, cifar, download, folder, idx, imagenet, tfds
from classicnets.data.sources.listing import Listing
from classicnets.errors import UserError, require
from classicnets.settings import DataSettings, Source

SAMPLE_FOLDER = Path(__file__).parents[1] / "sample"
SAMPLE_NOTE = (
    "This is the built-in sample of Fashion-MNIST. For all of it: "
    "classicnets train model=lenet data=fashion_mnist"
)
PUBLISHED_CLASSES = {
    "sample": 10, "mnist": 10, "fashion_mnist": 10, "cifar10": 10, "cifar100": 100,
    "imagenette": 10, "imagenet": 1000,
}  # fmt: skip
READERS: dict[Source, Callable[[Path, DataSettings], Listing]] = {
    Source.idx: idx.read,
    Source.cifar: cifar.read,
    Source.folder: folder.read,
    Source.imagenet: imagenet.read,
    Source.npz: arrays.read,
}
SOURCES_BY_KEY = {
    "class_names": (Source.idx, Source.npz),
    "labels": (Source.folder, Source.imagenet),
    "label_column": (Source.folder, Source.cifar, Source.tfds),
}


def list_source(settings: DataSettings) -> Listing:
    for key, sources in SOURCES_BY_KEY.items():
        require(
            getattr(settings, key) is None or settings.source in sources,
            f"data.{key} does not apply to {settings.name}, only to {' and '.join(sources)} data.",
        )
    if settings.source is Source.tfds:
        return tfds.read(settings)
    path = _path(settings)
    listing = READERS[settings.source](path, settings)
    return replace(listing, notes=(SAMPLE_NOTE,)) if path == SAMPLE_FOLDER else listing


def count_classes(settings: DataSettings) -> int:
    """Without reading or downloading anything, where the count is known."""
    if settings.name in PUBLISHED_CLASSES and not (settings.path or settings.label_column):
        return len(settings.class_names or ()) or PUBLISHED_CLASSES[settings.name]
    return len(list_source(settings).class_names)


def _path(settings: DataSettings) -> Path:
    if settings.name == "sample":
        require(
            settings.path is None,
            "data.path is set, but not the kind of data there: add data=folder for images, or "
            "another choice of data, such as data=mnist.",
        )
        return SAMPLE_FOLDER
    if settings.path:
        path = Path(settings.path).expanduser()
        require(path.exists(), f"data.path is {path}, which does not exist.")
        return path
    if settings.name not in download.CHECKSUMS:
        raise UserError(f"data={settings.name} needs data.path, the place of its files.")
    return download.data_set(settings.name)
