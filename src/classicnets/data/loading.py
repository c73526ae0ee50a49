"""From the `data` settings to a data set that is ready to train on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from classicnets.data.dataset import Dataset, Split
from classicnets.data.photos.decoding import Decoding, Frame
from classicnets.data.photos.first_pass import open_photos
from classicnets.data.photos.store import Decoder
from classicnets.data.sources.listing import Labelled, Listing
from classicnets.errors import require
from classicnets.settings import DataSettings


def load_dataset(
    listing: Listing, settings: DataSettings, training: Frame, scoring: Frame
) -> Dataset:
    """Decode the listed images. Those that are damaged are left out, and named in the result."""
    require(
        "train" in listing.splits,
        f"{settings.path or settings.name} has no train split, only {', '.join(listing.splits)}.",
    )
    splits: dict[str, Any] = {}
    damaged = []
    for name, labelled in listing.splits.items():
        frame = training if name == "train" else scoring
        splits[name], problems = load_split(labelled, frame, decoding_of(settings), settings.stream)
        damaged += problems
    dataset = Dataset(
        settings.name, listing.class_names, **splits, notes=listing.notes, damaged=tuple(damaged)
    )
    return (
        dataset
        if dataset.validation
        else dataset.hold_out(settings.validation, settings.split_seed)
    )


def load_split(
    labelled: Labelled, frame: Frame, decoding: Decoding, stream: bool | None
) -> tuple[Split, list[str]]:
    images, labels = labelled
    if isinstance(images, np.ndarray):
        return Split(images, labels), []
    photos, damaged = open_photos(Decoder(images, frame, decoding), stream)
    require(len(photos), f"None of {len(images):,} images can be read. {''.join(damaged[:1])}.")
    return Split(photos, labels[photos.rows]), damaged


def decoding_of(settings: DataSettings) -> Decoding:
    return Decoding(settings.exif_orientation, settings.background, settings.white_level)


def accept_damage(dataset: Dataset, settings: DataSettings) -> Dataset:
    note = damage_note(dataset.damaged, settings.skip_damaged)
    return replace(dataset, notes=(*dataset.notes, *note))


def damage_note(damaged: Sequence[str], skip: bool) -> list[str]:
    """A line that counts the damaged images, or an error unless they are to be skipped."""
    if not damaged:
        return []
    more = f" and {len(damaged) - 1:,} more" if len(damaged) > 1 else ""
    require(
        skip,
        f"Cannot read {damaged[0]}{f' (this{more})' if more else ''}. "
        "classicnets check lists all such files, and data.skip_damaged=true leaves them out.",
    )
    return [f"Skipped {len(damaged):,} damaged image(s): {damaged[0]}{more}."]
