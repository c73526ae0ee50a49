"""Running an experiment's arms as a sweep, and scoring them."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from classicnets.config.compose import compose
from classicnets.config.experiments import Arm, Experiment, open_experiment
from classicnets.config.keys import check_keys
from classicnets.config.overrides import by_key, section, with_implied
from classicnets.config.request import Request
from classicnets.errors import UserError, require
from classicnets.runs.recipe import DEVICES, LOGGING, matches
from classicnets.settings import Protocol, Settings
from classicnets.storage import RUNS, digest, write_text
from classicnets.studies.findings import Findings
from classicnets.studies.jobs import Sweep
from classicnets.studies.launching import run_entered
from classicnets.studies.measuring import FinishedRun, gather, measure
from classicnets.studies.results import ArmResult, Results
from classicnets.terminal import say

if TYPE_CHECKING:
    from classicnets.inspection.views.canvas import Canvas

Folder = str | os.PathLike[str] | None
REMEDIES = {
    "run_dir": "Set hydra.sweep.dir, or in Python folder.",
    "weights": "Every arm trains from scratch.",
    **dict.fromkeys(("seed", "seeds"), "Write seed=0,1, or in Python seeds=[0, 1]."),
    **dict.fromkeys(("arm", "arms"), 'Write arm=a,b, or in Python arms=["a", "b"].'),
    **dict.fromkeys(("launcher", "search", "hydra"), "Share the jobs out with arm= and seed=."),
}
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
    require(not failures, f"{len(failures)} job(s) failed, and are left out.")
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
        for key in map(section, changes):
            require(key not in REMEDIES, f"reproduce takes no {key}. {REMEDIES.get(key)}")
        self.experiment, self.changes = experiment, changes
        self.arms = [*dict.fromkeys(arms or experiment.arms)]
        self.seeds = [*dict.fromkeys(seeds or experiment.seeds)]
        jobs = itertools.product(self.arms, self.seeds)
        self.settings = {job: self._compose(*job, changes) for job in jobs}
        for effect in experiment.effects:
            if {effect.better, effect.than} <= {*self.arms}:
                require(
                    self._essence(effect.better) != self._essence(effect.than),
                    f"With these settings, the arms {effect.better} and {effect.than} would be "
                    "the same. Leave out what overrides their difference.",
                )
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
        changes = _without(HARMLESS, self.changes)
        runs = [run for own in self.finished.values() for run in own]
        return gather(self.experiment.name, changes, self.failures, arms, runs)

    def views(self) -> Iterator[tuple[str, Canvas]]:
        """Of the first arm's first seed."""
        from classicnets.config.views import draw_view

        run = next(iter(self.finished.values()))[0]
        for view in self.experiment.views:
            settings = replace(_for_weights([run]), view=str(view))
            yield view, draw_view(Request(settings, None, None), None, None, None, None)

    def _compose(self, arm: str, seed: int, changes: Sequence[str]) -> Settings:
        overrides = self.experiment.with_changes(arm, [*changes, f"seed={seed}"])
        try:
            check_keys("train", settings := compose(with_implied(overrides)))
        except UserError as error:
            reason = str(error).replace(", or add -m to run each value in turn", "")
            raise UserError(f"In the arm {arm} of {self.experiment.name}: {reason}") from None
        return settings

    def _essence(self, name: str) -> tuple[object, ...]:
        arm = self.experiment.arms[name]
        return self.settings[name, self.seeds[0]], arm.protocol, arm.ensemble

    def _job(self, sweep: Sweep, arm: str, seed: int) -> FinishedRun | None:
        """It is the same job on other devices, and however the path of its data is spelt."""
        identity = self._compose(arm, seed, _without(DEVICES, self.changes))
        if path := identity.data.path:
            identity.data.path = os.path.abspath(os.path.expanduser(path))
        if (table := Path(identity.model.get("table") or "").expanduser()).is_file():
            identity.model["table"] = digest(table.read_bytes())  # ours move with each install
        own = self.experiment.with_changes(arm, [*self.changes, f"seed={seed}"])
        record = sweep.enter(by_key(own), identity, f"{self.experiment.name}_{arm}_seed-{seed}")
        record = run_entered(sweep, record, settings := self.settings[arm, seed])
        if record.error:
            self.failures.append(f"{arm}, seed {seed}: {record.error}")
            return None
        return FinishedRun(sweep.path / record.name, settings)

    def _result(self, name: str, runs: list[FinishedRun]) -> ArmResult:
        arm = self.experiment.arms[name]
        groups = [runs] if arm.ensemble else [[run] for run in runs]
        scores = [_scores(arm, group) for group in groups]
        return measure(self.experiment, name, runs, len(self.seeds) - len(runs), scores)


def _without(patterns: Sequence[str], overrides: Sequence[str]) -> list[str]:
    return [each for each in overrides if not matches(each.partition("=")[0], patterns)]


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
