"""What Python users call. JAX is imported on first use, so that commands start quickly."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from classicnets.config.compose import compose
from classicnets.config.overrides import to_overrides
from classicnets.errors import require
from classicnets.settings import Settings, Source

if TYPE_CHECKING:
    from classicnets.classifier import Classifier
    from classicnets.data.sources.listing import Listing
    from classicnets.inspection.data_report import DataReport
    from classicnets.training.loop import Result

Choices = Settings | Mapping[str, object] | None
Arrays = Mapping[str, Any] | None


def train(settings: Choices = None, /, arrays: Arrays = None, **named: object) -> "Result":
    """Train, with the command's settings: train({"optimizer.lr": 0.05}, model="lenet").

    `arrays`, such as {"x_train": images, "y_train": labels}, takes the place of `data`.
    """
    resolved, listing = _resolve_with_arrays(settings, arrays, named)

    from classicnets.config.build import build_job
    from classicnets.training.loop import run

    return run(build_job(resolved, listing))


def check(settings: Choices = None, /, arrays: Arrays = None, **named: object) -> "DataReport":
    """Look a data set over as `train` would read it, and draw some augmented examples."""
    resolved, listing = _resolve_with_arrays(settings, arrays, named)

    from classicnets.config.build import build_augmentation, build_model
    from classicnets.data.augment import training_frame
    from classicnets.data.loading import load_dataset
    from classicnets.data.sources import list_source
    from classicnets.inspection.data_report import DataReport
    from classicnets.inspection.sheet import draw_sheet, sheet_path

    model, _ = build_model(resolved, classes=2)
    path = sheet_path(resolved.output)
    # One frame for all the splits, so that their images can be compared.
    frame = training_frame(resolved.augment, model.size, model.channels)
    dataset = load_dataset(listing or list_source(resolved.data), resolved.data, frame, frame)
    colours = dataset.train.colours(model.channels)
    draw_sheet(dataset, build_augmentation(resolved, model, colours), resolved.seed, path)
    return DataReport.of(dataset, colours, path)


def summary(settings: Choices = None, /, **named: object) -> str:
    """The model's layers with their shapes and costs, as a table."""
    resolved = _resolve(settings, named)

    from classicnets.config.build import build_model
    from classicnets.data.sources import count_classes
    from classicnets.inspection.summary import format_summary

    model, network = build_model(
        resolved, resolved.model.get("classes") or count_classes(resolved.data)
    )
    return format_summary(network.rows((model.size, model.size, model.channels)))


def load(weights: str | os.PathLike[str]) -> "Classifier":
    """Open a run folder or a weights file."""
    from classicnets.classifier import Classifier

    return Classifier.load(weights)


def _resolve_with_arrays(
    settings: Choices, arrays: Arrays, named: Mapping[str, object]
) -> tuple[Settings, "Listing | None"]:
    if arrays is None:
        return _resolve(settings, named), None
    require(
        isinstance(arrays, Mapping), 'Give arrays by name: {"x_train": images, "y_train": labels}.'
    )
    resolved = _resolve(settings, named, first=["data=npz", "data.name=arrays"])
    require(
        resolved.data.source is Source.npz and not resolved.data.path,
        "Give either arrays or data, not both.",
    )

    from classicnets.data.sources.arrays import from_arrays

    return resolved, from_arrays(arrays, resolved.data, "arrays")


def _resolve(settings: Choices, named: Mapping[str, object], first: Sequence[str] = ()) -> Settings:
    if isinstance(settings, Settings):
        require(not named, "A Settings object is complete; it takes no further settings.")
        return settings
    require(
        settings is None or isinstance(settings, Mapping),
        f'Give settings by name, as in model="lenet", and not as {settings!r}.',
    )
    return compose([*first, *to_overrides({**(settings or {}), **named})])
