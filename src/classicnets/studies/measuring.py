"""An arm's figures, from the folders of its runs."""

import functools
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from classicnets.config.experiments import Experiment
from classicnets.runs.folder import ORIGIN, RESULT, RunFolder
from classicnets.runs.journal import read_rows
from classicnets.settings import Settings
from classicnets.studies.results import ArmResult, Curve, Results

FEWEST_STRETCHES, MOST_STRETCHES = 4, 100
Rows = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class FinishedRun:
    path: Path
    settings: Settings

    @functools.cached_property
    def result(self) -> dict[str, Any]:
        return RunFolder(self.path).read(RESULT) or {}

    @property
    def launches(self) -> list[dict[str, Any]]:
        return (RunFolder(self.path).read(ORIGIN) or {})["launches"]

    @property
    def seconds(self) -> float:
        images = self.result["steps"] * self.settings.train.batch_size
        return images / self.result["images_per_second"]

    def rows(self, split: str) -> Rows:
        return [row for row in read_rows(self.path) if row["split"] == split]


def gather(
    name: str,
    changes: list[str],
    failures: list[str],
    arms: dict[str, ArmResult],
    runs: Sequence[FinishedRun],
) -> Results:
    distinct = {run.path: run for run in runs}.values()
    launches = [launch for run in distinct for launch in run.launches]
    return Results(
        experiment=name,
        changes=changes,
        failures=failures,
        split=runs[0].result["split"],
        examples=runs[0].result["examples"],
        seconds=round(sum(run.seconds for run in distinct), 1),
        hardware=sorted({_hardware(launch) for launch in launches}),
        commits=sorted({launch["commit"] for launch in launches} - {None}),
        jax=sorted({launch["versions"]["jax"] for launch in launches}),
        date=max(launch["time"] for launch in launches)[:10],
        arms=arms,
    )


def measure(
    experiment: Experiment, arm: str, runs: Sequence[FinishedRun], failed: int, scores: Rows
) -> ArmResult:
    """`scores` has an entry for each run, or one for their ensemble."""
    from classicnets.interop.opening import open_weights

    training = [run.rows("train") for run in runs]
    values: list[float | None] = [_percent(1 - each["accuracy"]) for each in scores]
    if experiment.training_error is not None:
        values = [epochs_to(experiment.training_error, rows) for rows in training]
    classifier = open_weights(runs[0].path)
    layers = classifier.network.rows(classifier.preprocessing.shape)
    return ArmResult(
        settings=experiment.overrides(arm),
        seeds=[run.settings.seed for run in runs],
        failed=failed,
        values=values,
        top5_error=_percent(statistics.fmean(1 - each["top5_accuracy"] for each in scores)),
        training_error=round(statistics.fmean(map(last_epochs_error, training)), 3),
        parameters=sum(row.parameters for row in layers),
        multiply_adds=sum(row.multiply_adds for row in layers),
        images_per_second=round(statistics.fmean(r.result["images_per_second"] for r in runs), 1),
        training_curve=_mean_curve([_by_epoch(rows) for rows in training]),
        validation_curve=_mean_curve([_points(run.rows("validation")) for run in runs]),
    )


def epochs_to(error: float, rows: Rows, fineness: int = 1) -> float | None:
    """Where the line through the epochs' training errors first falls to `error`.

    Whole epochs, since the error dips as each begins, and so would cross the level too soon.
    """
    epochs, errors = _stretches(rows, round(rows[-1]["epoch"] * fineness))
    if errors[:3].min() <= error and fineness * rows[0]["epoch"] < 1:  # too soon for this scale
        return epochs_to(error, rows, 2 * fineness)
    if not (errors <= error).any():
        return None
    first = int((errors <= error).argmax())
    around = [first, max(0, first - 1)]
    return float(f"{np.interp(error, errors[around], epochs[around]):.4g}")


def last_epochs_error(rows: Rows) -> float:
    share = min(1, 1 / max(rows[-1]["epoch"], 1e-9))
    return float(_errors_between(rows, np.array([1 - share, 1]))[0])


def _by_epoch(rows: Rows) -> np.ndarray:
    return _stretches(rows, min(round(rows[-1]["epoch"]), MOST_STRETCHES))


def _stretches(rows: Rows, count: int) -> np.ndarray:
    """The middle epochs and the mean errors of equal parts of a run."""
    edges = np.linspace(0, 1, min(max(count, FEWEST_STRETCHES), rows[-1]["step"]) + 1)
    middles = (edges[1:] + edges[:-1]) / 2 * rows[-1]["epoch"]
    return np.array([middles, _errors_between(rows, edges)])


def _errors_between(rows: Rows, shares: np.ndarray) -> np.ndarray:
    """A row is the mean of the steps since the last, and a validation cuts those short."""
    steps = np.array([0, *(row["step"] for row in rows)]) / rows[-1]["step"]
    so_far = np.cumsum([0, *(np.diff(steps) * _points(rows)[1])])
    return np.diff(np.interp(shares, steps, so_far)) / np.diff(shares)


def _points(rows: Rows) -> np.ndarray:
    return np.array([[r["epoch"] for r in rows], [100 * (1 - r["accuracy"]) for r in rows]])


def _mean_curve(curves: Sequence[np.ndarray]) -> Curve:
    """As far as every seed went, since some may have stopped early."""
    length = min(curve.shape[1] for curve in curves)
    return np.mean([curve[:, :length] for curve in curves], axis=0).round(3).tolist()


def _hardware(launch: Mapping[str, Any]) -> str:
    cores = launch.get("cores", 0)
    host = f"{cores} core{'s' * (cores != 1)} of {launch.get('processor', 'a CPU')}"
    return host if launch["devices"].endswith(" x cpu") else f"{launch['devices']} and {host}"


def _percent(share: float) -> float:
    return round(100 * share, 3)
