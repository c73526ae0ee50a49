"""Settings into objects. Whatever cannot work is refused here, before training."""

import dataclasses
import importlib
import inspect
import pkgutil
import warnings
from collections.abc import Callable
from typing import Any

from classicnets import models
from classicnets.config.compose import typed
from classicnets.config.mistakes import unknown
from classicnets.data.augment import Augmentation, square_frame, training_frame
from classicnets.data.colours import Colours
from classicnets.data.loading import accept_damage, decoding_of, load_dataset
from classicnets.data.preprocessing import Preprocessing
from classicnets.data.sources import list_source
from classicnets.data.sources.listing import Listing
from classicnets.errors import TrainingWarning, require
from classicnets.layers.network import Network
from classicnets.ops.compute import Compute
from classicnets.settings import ModelSettings, Pixels, ScheduleSettings, Settings
from classicnets.training.devices import Devices
from classicnets.training.job import Job, check_batch
from classicnets.training.run_folder import RunFolder

COMMON_KEYS = {field.name for field in dataclasses.fields(ModelSettings)}
SCHEDULES_BY_KEY = {
    "factor": ("step", "plateau"),
    "milestones": ("step",),
    "patience": ("plateau",),
    "max_cuts": ("plateau",),
}


def build_job(settings: Settings, listing: Listing | None = None) -> Job:
    """The job that `settings` describe, on `listing` in place of their data if one is given."""
    require(not settings.output, "train writes to run_dir, and takes no output.")
    _warn_of_idle_settings(settings.schedule)
    devices = Devices.find(settings.parallel.devices)  # first, while JAX can still make CPUs
    # Decoding can take an hour, so mistakes in the other settings are looked for first.
    check_batch(settings.train, devices)
    RunFolder.check(settings)
    model, _ = build_model(settings, classes=2)
    listing = listing or list_source(settings.data)
    classes = len(listing.class_names)
    require(classes > 1, f"Training needs two classes; there is only '{listing.class_names[0]}'.")
    listing.check_labels(
        model.classes or classes, settings.data.name, "Raise model.classes, or leave it unset."
    )
    frames = (
        f(settings.augment, model.size, model.channels) for f in (training_frame, square_frame)
    )
    dataset = accept_damage(load_dataset(listing, settings.data, *frames), settings.data)
    augmentation = build_augmentation(settings, model, dataset.train.colours(model.channels))
    compute = Compute.for_device(devices.members[0], settings.ops, settings.precision)
    return Job(settings, build_model(settings, classes)[1], dataset, augmentation, devices, compute)


def build_augmentation(settings: Settings, model: ModelSettings, colours: Colours) -> Augmentation:
    pixels = _pixels(model.pixels, settings.model.get("init"))
    resize = square_frame(settings.augment, model.size, model.channels).side
    preprocessing = dataclasses.replace(
        Preprocessing.fit(model.size, resize, pixels, colours), decoding=decoding_of(settings.data)
    )
    return Augmentation(settings.augment, preprocessing, colours.components)


def build_model(settings: Settings, classes: int) -> tuple[ModelSettings, Network]:
    """The model, with `classes` outputs unless `model.classes` is set."""
    common = {key: value for key, value in settings.model.items() if key in COMMON_KEYS}
    options = {key: value for key, value in settings.model.items() if key not in COMMON_KEYS}
    model = typed(ModelSettings, common, "model.")
    family = _family(model.family)
    network = family(model.classes or classes, **vars(typed(_schema(family), options, "model.")))
    network.check((model.size, model.size, model.channels))
    return model, network


def _family(name: str) -> Callable[..., Network]:
    families = [module.name for module in pkgutil.iter_modules(models.__path__)]
    require(name in families, unknown("model.family", name, families))
    family: Callable[..., Network] = getattr(
        importlib.import_module(f"{models.__name__}.{name}"), name
    )
    return family


def _schema(family: Callable[..., Network]) -> type[Any]:
    """A family's options are the typed arguments of its function, after the class count."""
    _, *options = inspect.signature(family).parameters.values()
    fields = [(option.name, option.annotation, option.default) for option in options]
    return dataclasses.make_dataclass(family.__name__, fields)


def _pixels(pixels: Pixels, init: object) -> Pixels:
    """Weights of a fixed small size, as in the papers, need pixels on their 0 to 255 scale."""
    if pixels is Pixels.auto:
        return Pixels.raw if init == "paper" else Pixels.standard
    if init == "paper" and pixels is not Pixels.raw:
        warnings.warn(
            "model.init=paper expects pixels on the 0 to 255 scale, and with "
            f"model.pixels={pixels} is unlikely to learn. Use model.pixels=raw or model.init=he.",
            TrainingWarning,
            stacklevel=2,
        )
    return pixels


def _warn_of_idle_settings(schedule: ScheduleSettings) -> None:
    for key, kinds in SCHEDULES_BY_KEY.items():
        if schedule.kind not in kinds and getattr(schedule, key) != getattr(
            ScheduleSettings(), key
        ):
            warnings.warn(
                f"schedule.{key} has no effect on schedule={schedule.kind}. "
                f"Add schedule={kinds[0]}.",
                TrainingWarning,
                stacklevel=2,
            )
