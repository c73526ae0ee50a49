"""What Python users call. JAX is imported on first use, so that commands start quickly.

Settings are those of the commands: train({"optimizer.lr": 0.05}, model="lenet"). Beside them,
`arrays` such as {"x_train": images, "y_train": labels} take the place of `data`, and `modules`
supplies your own Flax modules by their layers' names.
"""

# So that inspect.signature does not look for the names that only type checkers import.
from __future__ import annotations

import itertools
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from classicnets.config.overrides import to_overrides
from classicnets.config.request import Arrays, Choices, Modules, Request
from classicnets.errors import UserError, require
from classicnets.outputs import FIGURE, ONNX, PAGE, SCORES, SHEET, checked_output
from classicnets.runs.folder import CONFIG, REPORT, RunFolder
from classicnets.runs.recipe import dotted
from classicnets.storage import write_text
from classicnets.studies.jobs import Sweep, is_sweep_folder
from classicnets.studies.launching import run_job
from classicnets.studies.ranking import Ranking
from classicnets.terminal import say

if TYPE_CHECKING:
    from classicnets.classifier import Classifier, Ensemble
    from classicnets.inference.inputs import Inputs, OnDamage
    from classicnets.inference.scoring import Evaluation
    from classicnets.inspection.data_report import DataReport
    from classicnets.inspection.views.canvas import Canvas
    from classicnets.studies.findings import Findings
    from classicnets.training.history import Result

Weights = str | os.PathLike[str]


def train(
    settings: Choices = None, /, arrays: Arrays = None, modules: Modules = None, **named: object
) -> Result:
    """Train, from scratch or from `weights`. `model` may also be a Flax module or a `Network`."""
    request = Request.of("train", settings, arrays, modules, named)

    from classicnets.config.build import build_job
    from classicnets.training.running import run

    result = run(job := build_job(request.settings, request.given_listing(), request.modules))
    if not job.devices.host:
        announce_report(result.run_dir)
    return result


def sweep(
    grid: Mapping[str, Iterable[object]],
    settings: Mapping[str, object] | None = None,
    /,
    folder: str | os.PathLike[str] | None = None,
    **named: object,
) -> Ranking:
    """Train on every combination of the values in `grid`, each in a process of its own."""
    for key, values in grid.items():
        require(
            isinstance(values, Iterable) and not isinstance(values, str), f"List {key}'s values."
        )
    points = itertools.product(*grid.values())
    jobs = [
        {**(settings or {}), **named, **dict(zip(grid, point, strict=True))} for point in points
    ]
    require(jobs, "The grid is empty.")
    requests = [Request.of("train", job) for job in jobs]
    require(
        not any(request.modules for request in requests),
        'A job has its own process, so name your module: {"modules.net": "package.Class"}.',
    )
    each = [request.settings for request in requests]
    require(not any(job.run_dir for job in each), "In a sweep, set folder instead of run_dir.")
    opened = Sweep.open(folder and os.fspath(folder))
    for job, complete in zip(jobs, each, strict=True):
        run_job(opened, {key: str(value) for key, value in dotted(job).items()}, complete)
        (ranking := Ranking.of(opened)).save()
    announce_report(opened.path)
    return ranking


def reproduce(
    experiment: str | os.PathLike[str],
    settings: Mapping[str, object] | None = None,
    *,
    arms: Sequence[str] = (),
    seeds: Sequence[int] = (),
    folder: str | os.PathLike[str] | None = None,
    **named: object,
) -> Findings:
    """Run an experiment's arms and seeds, or only some. The settings apply to them all."""
    from classicnets.studies import reproducing

    changes = [*to_overrides({**(settings or {}), **named})]
    arms = [arms] if isinstance(arms, str) else arms
    require(isinstance(seeds, Iterable), "List the seeds, as in seeds=[0, 1].")
    return reproducing.reproduce(os.fspath(experiment), arms, seeds, folder, changes)


def evaluate(
    settings: Choices = None, /, arrays: Arrays = None, modules: Modules = None, **named: object
) -> Evaluation:
    """Score `weights`, or the mean of a list of them, on labelled images."""
    request = Request.of("evaluate", settings, arrays, modules, named)
    path = request.output(SCORES)

    from classicnets.config import evaluation
    from classicnets.config.networks import open_predictor

    predictor = open_predictor(request.settings, request.modules)
    result = evaluation.evaluate(request.settings, predictor, request.listing())
    if path:
        write_text(path, json.dumps(asdict(result)) + "\n")
    return result


def check(settings: Choices = None, /, arrays: Arrays = None, **named: object) -> DataReport:
    """Look a data set over as `train` would read it, and draw some augmented examples."""
    request = Request.of("check", settings, arrays, None, named)
    path = request.output(SHEET)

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
    from classicnets.inspection.summary import format_summary

    return format_summary(Blueprint.of(request.settings, request.modules).rows())


def visualize(
    settings: Choices = None,
    /,
    *,
    weights: Weights | Classifier | None = None,
    images: Inputs | None = None,
    among: Inputs | None = None,
    arrays: Arrays = None,
    modules: Modules = None,
    on_damage: OnDamage = None,
    **named: object,
) -> Canvas:
    """Draw a `view`, as a Matplotlib figure. Neighbours are sought `among` images, or in `data`."""
    loaded = None if isinstance(weights, str | os.PathLike | list | tuple) else weights
    named |= {"weights": weights} if weights and not loaded else {}
    request = Request.of("visualize", settings, arrays, modules, named, images is not None)
    path = request.output(FIGURE)

    from classicnets.config.views import draw_view

    figure = draw_view(request, loaded and _one(loaded), images, among, on_damage)
    if path:
        figure.save(path)
    return figure


def export(weights: Weights | Classifier, output: str | os.PathLike[str]) -> float:
    """Write an ONNX file, and give its probabilities' relative difference from ours."""
    path = checked_output(output, ONNX)

    from classicnets.interop import onnx_export

    return onnx_export.export(_one(weights), path)


def report(runs: str | os.PathLike[str], output: str | os.PathLike[str] | None = None) -> Path:
    """Write the page about a run or a sweep; by default into its folder."""
    from classicnets.inspection.report.run import write_run_page
    from classicnets.studies.report import write_sweep_page

    folder = Path(runs).expanduser()
    require(
        is_sweep_folder(folder) or (folder / CONFIG).is_file(),
        f"{folder} is no run and no sweep. Name the folder of one.",
    )
    path = checked_output(output or folder / REPORT, PAGE)
    if is_sweep_folder(folder):
        write_sweep_page(folder, path)
    else:
        write_run_page(RunFolder(folder), path)
    return path


def announce_report(folder: Path) -> None:
    """The work is done and saved, so a page that cannot be written does not fail it."""
    try:
        say(f"Report: {report(folder)}")
    except (UserError, OSError) as error:
        say(f"There is no report. {error}")


@overload
def load(weights: Weights, modules: Mapping[str, Any] | None = None) -> Classifier: ...  # type: ignore[overload-overlap]
@overload
def load(weights: Sequence[Weights], modules: Mapping[str, Any] | None = None) -> Ensemble: ...
def load(
    weights: Weights | Sequence[Weights], modules: Mapping[str, Any] | None = None
) -> Classifier | Ensemble:
    """Open a run folder, a weights file or a hub name; or a list of them, as an ensemble."""
    from classicnets.classifier import Ensemble
    from classicnets.interop.opening import open_weights

    if isinstance(weights, str | os.PathLike):
        return open_weights(weights, modules)
    require(weights, "Name at least one set of weights.")
    return Ensemble([open_weights(each, modules) for each in weights])


def _one(weights: Weights | Classifier) -> Classifier:
    classifier = load(weights) if isinstance(weights, str | os.PathLike) else weights
    require(hasattr(classifier, "network"), "Give one set of weights: a path, or a classifier.")
    return classifier
