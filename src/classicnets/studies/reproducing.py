"""Running an experiment's arms as a sweep, and scoring them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from classicnets.config.compose import compose
from classicnets.config.experiments import Arm, Experiment, open_experiment
from classicnets.config.keys import check_keys
from classicnets.config.overrides import section, unquoted, with_implied
from classicnets.config.request import Request
from classicnets.errors import require
from classicnets.runs.recipe import DEVICES, LOGGING, matches
from classicnets.settings import Protocol, Settings
from classicnets.storage import RUNS, write_text
from classicnets.studies.findings import Findings
from classicnets.studies.jobs import Sweep
from classicnets.studies.launching import run_job
from classicnets.studies.measuring import FinishedRun, gather, measure
from classicnets.studies.results import ArmResult, Results
from classicnets.terminal import say

if TYPE_CHECKING:
    from classicnets.inspection.views.canvas import Canvas

Folder = str | os.PathLike[str] | None
NOT_SETTINGS = ("run_dir", "seed", "weights", "launcher", "search", "hydra")
HARMLESS = (*LOGGING, *DEVICES, "data.path", "data.labels")


def reproduce(
    name: str, arms: Sequence[str], seeds: Sequence[int], folder: Folder, changes: Sequence[str]
) -> Findings:
    """Experiments share a folder, so that a baseline that several of them have is trained once."""
    experiment = open_experiment(name)
    reproduction = Reproduction(experiment, arms, seeds, changes)
    reproduction.train(sweep := Sweep.open(folder or RUNS / "experiments"))
    failures = reproduction.failures
    require(reproduction.finished, f"No job finished. {''.join(failures[:1])}")

    from classicnets.studies.figure import draw_results

    findings = Findings(experiment, results := reproduction.results())
    stem = sweep.path / "results" / experiment.name
    results.save(Path(f"{stem}.json"))
    write_text(Path(f"{stem}.md"), findings.page())
    draw_results(experiment, results).save(Path(f"{stem}.png"))
    for view, figure in reproduction.views():
        figure.save(Path(f"{stem}-{view}.png"))
    say(f"\n{findings}\nSaved in {stem}.md, .png and .json")
    require(not failures, "\n".join(["These jobs failed, and are left out:", *failures]))
    return findings


class Reproduction:
    """Some `arms` and `seeds` of an experiment, under the user's `changes`. Each is checked now."""

    def __init__(
        self,
        experiment: Experiment,
        arms: Sequence[str],
        seeds: Sequence[int],
        changes: Sequence[str],
    ) -> None:
        for change in changes:
            require(section(change) not in NOT_SETTINGS, f"reproduce takes no {section(change)}.")
        self.experiment, self.changes = experiment, changes
        self.overrides = {
            (arm, seed): experiment.with_changes(arm, [*changes, f"seed={seed}"])
            for arm in arms or experiment.arms
            for seed in seeds or experiment.seeds
        }
        self.settings = {job: compose(with_implied(own)) for job, own in self.overrides.items()}
        for settings in self.settings.values():
            check_keys("train", settings)
        self.finished: dict[str, list[FinishedRun]] = {}
        self.failures: list[str] = []

    def train(self, sweep: Sweep) -> None:
        """Arms that differ only in how they are scored share their jobs."""
        done: list[tuple[Settings, FinishedRun | None]] = []
        for (arm, seed), settings in self.settings.items():
            if all(settings != other for other, _ in done):
                done.append((settings, self._job(sweep, arm, seed)))
            if run := next(run for other, run in done if other == settings):
                self.finished.setdefault(arm, []).append(run)

    def results(self) -> Results:
        """Only now may this process use JAX, which would have kept a GPU from the jobs."""
        arms = {name: self._result(name, runs) for name, runs in self.finished.items()}
        changes = [each for each in self.changes if not matches(each.partition("=")[0], HARMLESS)]
        runs = [run for own in self.finished.values() for run in own]
        return gather(self.experiment.name, changes, arms, runs)

    def views(self) -> Iterator[tuple[str, "Canvas"]]:
        """Of the first arm's first seed."""
        from classicnets.config.views import draw_view

        run = next(iter(self.finished.values()))[0]
        for view in self.experiment.views:
            settings = replace(_for_weights([run]), view=str(view))
            yield view, draw_view(Request(settings, None, None), None, None, None, None)

    def _job(self, sweep: Sweep, arm: str, seed: int) -> FinishedRun | None:
        pairs = (each.lstrip("+").partition("=") for each in self.overrides[arm, seed])
        overrides, settings = {k: unquoted(v) for k, _, v in pairs}, self.settings[arm, seed]
        label = f"{self.experiment.name}_{arm}_seed-{seed}"
        record = run_job(sweep, overrides, settings, label=label)
        if record.error:
            self.failures.append(f"{arm}, seed {seed}: {record.error}")
            return None
        return FinishedRun(sweep.path / record.name, settings)

    def _result(self, name: str, runs: list[FinishedRun]) -> ArmResult:
        arm = self.experiment.arms[name]
        groups = [runs] if arm.ensemble else [[run] for run in runs]
        scores = [_scores(arm, group) for group in groups]
        return measure(self.experiment, name, runs, scores)


def _scores(arm: Arm, runs: list[FinishedRun]) -> dict[str, float]:
    if arm.protocol is Protocol.centre and len(runs) == 1:
        return runs[0].result

    from classicnets.config.evaluation import evaluate
    from classicnets.config.networks import open_predictor
    from classicnets.data.sources import list_source

    settings = replace(_for_weights(runs), protocol=arm.protocol, split=runs[0].result["split"])
    return vars(evaluate(settings, open_predictor(settings), list_source(settings.data)))


def _for_weights(runs: list[FinishedRun]) -> Settings:
    """Those that use the runs' weights on the runs' data."""
    weights = [str(run.path) for run in runs]
    return replace(runs[0].settings, model=compose(["model=pretrained"]).model, weights=weights)
