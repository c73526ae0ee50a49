"""What Python users call. JAX is imported on first use, so that commands start quickly.

Settings are those of the commands: train({"optimizer.lr": 0.05}, model="lenet"). Beside them,
`arrays` such as {"x_train": images, "y_train": labels} take the place of `data`, and `modules`
supplies your own Flax modules by their layers' names.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, overload

from classicnets.config.request import Arrays, Choices, Modules, Request
from classicnets.errors import require
from classicnets.storage import output_path, whole_or_absent

if TYPE_CHECKING:
    from classicnets.classifier import Classifier, Ensemble
    from classicnets.inference.scoring import Evaluation
    from classicnets.inspection.data_report import DataReport
    from classicnets.training.loop import Result

Weights = str | os.PathLike[str]


def train(
    settings: Choices = None, /, arrays: Arrays = None, modules: Modules = None, **named: object
) -> "Result":
    """Train, from scratch or from `weights`. `model` may also be a Flax module or a `Network`."""
    request = Request.of("train", settings, arrays, modules, named)

    from classicnets.config.build import build_job
    from classicnets.training.loop import run

    return run(build_job(request.settings, request.given_listing(), request.modules))


def evaluate(
    settings: Choices = None, /, arrays: Arrays = None, modules: Modules = None, **named: object
) -> "Evaluation":
    """Score `weights`, or the mean of a list of them, on labelled images."""
    request = Request.of("evaluate", settings, arrays, modules, named)
    path = output_path(request.settings.output, ".json", mark='"method": ')

    from classicnets.config import evaluation
    from classicnets.config.networks import open_predictor

    predictor = open_predictor(request.settings, request.modules)
    result = evaluation.evaluate(request.settings, predictor, request.listing())
    if path:
        with whole_or_absent(path) as partial:
            partial.write_text(json.dumps(asdict(result)) + "\n", encoding="utf-8")
    return result


def check(settings: Choices = None, /, arrays: Arrays = None, **named: object) -> "DataReport":
    """Look a data set over as `train` would read it, and draw some augmented examples."""
    request = Request.of("check", settings, arrays, None, named)
    path = output_path(request.settings.output, ".png")

    from classicnets.config.build import build_augmentation, frames
    from classicnets.config.networks import Blueprint
    from classicnets.data.loading import load_dataset
    from classicnets.inspection.data_report import DataReport
    from classicnets.inspection.sheet import draw_sheet

    blueprint = Blueprint.of(request.settings)
    frame, _ = frames(blueprint)  # for all the splits, so that their images can be compared
    dataset = load_dataset(request.listing(), blueprint.data, frame, frame)
    colours = dataset.train.colours(frame.channels)
    sheet = draw_sheet(dataset, build_augmentation(blueprint, colours), request.settings.seed, path)
    return DataReport.of(dataset, colours, sheet)


def summary(settings: Choices = None, /, modules: Modules = None, **named: object) -> str:
    """The model's layers with their shapes and costs, as a table."""
    request = Request.of("summary", settings, None, modules, named)

    from classicnets.config.networks import Blueprint
    from classicnets.data.sources import count_classes
    from classicnets.inspection.summary import format_summary

    blueprint = Blueprint.of(request.settings, request.modules)
    own = blueprint.source and len(blueprint.source.class_names)
    network = blueprint.network(
        blueprint.model.classes or own or count_classes(request.settings.data)
    )
    return format_summary(network.rows(blueprint.shape))


@overload
def load(weights: Weights, modules: Mapping[str, Any] | None = None) -> "Classifier": ...  # type: ignore[overload-overlap]
@overload
def load(weights: Sequence[Weights], modules: Mapping[str, Any] | None = None) -> "Ensemble": ...
def load(
    weights: Weights | Sequence[Weights], modules: Mapping[str, Any] | None = None
) -> "Classifier | Ensemble":
    """Open a run folder, a weights file or a hub name; or a list of them, as an ensemble."""
    from classicnets.classifier import Ensemble
    from classicnets.interop.opening import open_weights

    if isinstance(weights, str | os.PathLike):
        return open_weights(weights, modules)
    require(weights, "Name at least one set of weights.")
    return Ensemble([open_weights(each, modules) for each in weights])
