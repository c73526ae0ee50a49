"""Settings into a job. Whatever cannot work is refused here, before training."""

import dataclasses
import warnings
from functools import partial

from classicnets.config.networks import Blueprint, Modules
from classicnets.data.augment import Augmentation, training_frame
from classicnets.data.colours import Colours
from classicnets.data.loading import accept_damage, decoding_of, load_dataset
from classicnets.data.photos.decoding import Frame
from classicnets.data.preprocessing import Preprocessing
from classicnets.data.sources import list_source
from classicnets.data.sources.listing import Listing
from classicnets.errors import TrainingWarning, require
from classicnets.layers import Network, Rbf
from classicnets.ops.compute import Compute
from classicnets.runs.folder import RunFolder
from classicnets.settings import Loss, OptimizerKind, Pixels, ScheduleSettings, Settings, Strategy
from classicnets.training import curvature, hosts
from classicnets.training.devices import Devices, make_deterministic
from classicnets.training.job import Job, check_batch, output_names
from classicnets.training.transfer import Start, given_weights, select

SCHEDULES_BY_KEY = {
    "factor": ("step", "plateau"),
    "factors": ("step",),
    "milestones": ("step",),
    "patience": ("plateau",),
    "max_cuts": ("plateau",),
}


def build_job(
    settings: Settings, listing: Listing | None = None, modules: Modules | None = None
) -> Job:
    """The job that `settings` describe, on `listing` in place of their data if one is given."""
    _warn_of_idle_settings(settings.schedule)
    if settings.deterministic:
        make_deterministic()
    # First, while JAX can still make CPUs and join other hosts.
    devices = Devices.find(settings.parallel.devices, partial(hosts.join, settings.parallel))
    # Decoding can take an hour, so mistakes in the other settings are looked for before it.
    check_batch(settings.train, len(devices) if settings.parallel.strategy is Strategy.data else 1)
    hosts.from_first_host(lambda: (RunFolder.check(settings), {}))
    blueprint = Blueprint.of(settings, modules)
    if blueprint.model.family not in ("custom", "pretrained"):
        blueprint.network(classes=2)
    listing = listing or list_source(settings.data)
    names = listing.class_names
    require(len(names) > 1, f"Training needs two classes; there is only '{names[0]}'.")
    classes = blueprint.model.classes or len(names)
    listing.check_labels(classes, settings.data.name, "Raise model.classes, or leave it unset.")
    network = blueprint.network(classes)
    _check_recipe(settings, network)
    start = _start(blueprint, network, output_names(names, classes))

    dataset = accept_damage(
        load_dataset(listing, blueprint.data, *frames(blueprint)), settings.data
    )
    augmentation = build_augmentation(blueprint, dataset.train.colours(blueprint.model.channels))
    compute = Compute.for_device(devices.members[0], settings.ops, settings.precision)
    return Job(settings, network, dataset, augmentation, devices, compute, start)


def frames(blueprint: Blueprint) -> tuple[Frame, Frame]:
    """What training needs of a photo, and what scoring does."""
    augment, model = blueprint.settings.augment, blueprint.model
    crop = augment.crop
    if blueprint.source and crop == 1:  # framed as the weights are used to
        crop = blueprint.source.preprocessing.size / blueprint.source.preprocessing.resize
    square = Frame(round(model.size / crop), model.channels)
    return training_frame(augment, model.size, square), square


def build_augmentation(blueprint: Blueprint, colours: Colours) -> Augmentation:
    settings, model, source = blueprint.settings, blueprint.model, blueprint.source
    pixels = _pixels(model.pixels, settings.model.get("init", "he"))
    fitted = Preprocessing.fit(model.size, frames(blueprint)[1].side, pixels, colours)
    preprocessing = dataclasses.replace(fitted, decoding=decoding_of(blueprint.data))
    if source and source.preprocessing.shape[2] == model.channels:
        mean, scale = source.preprocessing.mean, source.preprocessing.scale
        preprocessing = dataclasses.replace(preprocessing, mean=mean, scale=scale)
    return Augmentation(settings.augment, preprocessing, colours.components)


def _start(blueprint: Blueprint, network: Network, names: tuple[str, ...]) -> Start:
    train, source, shape = blueprint.settings.train, blueprint.source, blueprint.shape
    require(source or not train.reset, "train.reset needs weights.")
    frozen = select(network, shape, train.freeze, "train.freeze")
    given = given_weights(source, network, shape, names, train.reset) if source else {}
    require(set(network.param_shapes(shape)) - frozen, "train.freeze leaves no layer to train.")
    # Among trained layers, one that stayed random would spoil all that follow it.
    return Start(given, frozen.intersection(given) if source else frozen)


def _check_recipe(settings: Settings, network: Network) -> None:
    *_, last = network.layers.values()
    require(
        settings.train.loss is Loss.cross_entropy or isinstance(last, Rbf),
        f"train.loss={settings.train.loss} needs a network that ends in distances, as lenet5 does.",
    )
    if settings.optimizer.kind is OptimizerKind.levenberg_marquardt:
        curvature.check_network(network)
        require(
            settings.parallel.strategy is Strategy.data,
            "optimizer=levenberg_marquardt does not run with parallel=towers.",
        )


def _pixels(pixels: Pixels, init: object) -> Pixels:
    """Weights of a fixed small size, as in the papers, need pixels on their 0 to 255 scale."""
    fan_scaled = init in ("he", "lecun")
    if pixels is Pixels.auto:
        return Pixels.standard if fan_scaled else Pixels.raw
    if not fan_scaled and pixels in (Pixels.unit, Pixels.standard):
        warnings.warn(
            f"model.init={init} expects pixels on the 0 to 255 scale, and with "
            f"model.pixels={pixels} is unlikely to learn. Use model.pixels=raw or model.init=he.",
            TrainingWarning,
            stacklevel=2,
        )
    return pixels


def _warn_of_idle_settings(schedule: ScheduleSettings) -> None:
    usual = ScheduleSettings()
    for key, kinds in SCHEDULES_BY_KEY.items():
        if schedule.kind not in kinds and getattr(schedule, key) != getattr(usual, key):
            warnings.warn(
                f"schedule.{key} has no effect on schedule={schedule.kind}. "
                f"Add schedule={kinds[0]}.",
                TrainingWarning,
                stacklevel=2,
            )
