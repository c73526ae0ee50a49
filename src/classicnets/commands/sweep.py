"""`train -m`: Hydra's sweeper chooses the jobs, and its launcher the place for each."""

import importlib.util
from collections.abc import Callable
from functools import partial

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from classicnets import api
from classicnets.commands.arguments import MULTIRUN
from classicnets.config.compose import typed
from classicnets.config.overrides import by_key, quote, unquoted
from classicnets.errors import UserError, require
from classicnets.settings import Settings
from classicnets.studies.jobs import Sweep
from classicnets.studies.launching import local_gpus, run_job
from classicnets.studies.ranking import Ranking

FOLDER, SIDE_BY_SIDE = "hydra.sweep.dir", "hydra.launcher.n_jobs"
# What each choice needs: a module of Hydra's plugins, and the extra that brings it.
PLUGINS = {
    "launcher=parallel": ("hydra_joblib_launcher", "parallel"),
    "launcher=slurm": ("hydra_submitit_launcher", "slurm"),
    "search=optuna": ("hydra_optuna_sweeper", "optuna"),
}
Launch = Callable[[Callable[[DictConfig], float], list[str]], None]


def is_sweep(arguments: list[str]) -> bool:
    return any(a in (*MULTIRUN, *PLUGINS, "hydra.mode=MULTIRUN") for a in arguments)


def run(arguments: list[str], launch: Launch) -> None:
    values = dict(argument.partition("=")[::2] for argument in arguments)
    require("run_dir" not in values, f"In a sweep, set {FOLDER} instead of run_dir.")
    for choice, (module, extra) in PLUGINS.items():
        require(
            choice not in arguments or _has_plugin(module),
            f"{choice} needs a plugin: in classicnets' folder, pip install '.[{extra}]'.",
        )
    sweep = Sweep.open(unquoted(values.get(FOLDER, "")))
    added = [f"{FOLDER}={quote(str(sweep.path))}"]
    if "launcher=parallel" in arguments and SIDE_BY_SIDE not in values:
        added.append(f"{SIDE_BY_SIDE}={len(local_gpus()) or 2}")
    others = [a for a in arguments if a.partition("=")[0] not in (FOLDER, *MULTIRUN)]
    try:
        launch(partial(_job, sweep), ["-m", *others, *added])
    finally:
        if (ranking := Ranking.of(sweep)).arms:
            ranking.save()
            print(f"\n{ranking}")
            api.announce_report(sweep.path)
    require(not ranking.failed, f"{len(ranking.failed):,} of {len(sweep.jobs()):,} jobs failed.")


def _job(sweep: Sweep, config: DictConfig) -> float:
    """Gives the validation accuracy, for a search. A failure gives 0, since Optuna takes no NaN."""
    hydra = HydraConfig.get()
    given = by_key(hydra.overrides.task)
    overrides = {key: value for key, value in given.items() if key not in ("launcher", "search")}
    try:
        settings = typed(Settings, config)
    except UserError as error:
        record = sweep.enter(overrides, None)
        record.error = str(error)
        sweep.save(record)
    else:
        record = run_job(sweep, overrides, settings, "joblib" in hydra.launcher._target_)
    Ranking.of(sweep).save()
    return record.validation_accuracy or 0.0


def _has_plugin(module: str) -> bool:
    find = importlib.util.find_spec
    return bool(find("hydra_plugins") and find(f"hydra_plugins.{module}"))
