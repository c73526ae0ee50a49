"""From a job to its result: the run is begun, resumed, or found finished."""

import contextlib
import time
from pathlib import Path
from typing import Any

from rich.console import Console

from classicnets.errors import UserError, require
from classicnets.runs.checkpoints import Arrays, Checkpoints
from classicnets.runs.folder import RunFolder
from classicnets.runs.journal import Journal
from classicnets.runs.recipe import DEVICES, LOGGING, PATHS, differences, dotted, plain
from classicnets.signals import deferred_signals
from classicnets.training import hosts
from classicnets.training.frozen_trunk import after_trunk, trunk_length
from classicnets.training.health import explained_lack_of_memory
from classicnets.training.history import History, Result
from classicnets.training.job import Job
from classicnets.training.keeper import Keeper
from classicnets.training.loop import Loop, StoppedError
from classicnets.training.progress import Progress
from classicnets.training.resuming import fingerprints, open_run
from classicnets.training.wording import describe_job, describe_result


def run(job: Job) -> Result:
    progress = Progress(job.steps, Console(quiet=True) if job.devices.host else None)
    keeper: Keeper | None = None  # only the first host has one
    with (
        contextlib.ExitStack() as stack,
        hosts.explained_loss_of_host(),
        explained_lack_of_memory(),
    ):

        def open_folder() -> tuple[Any, Arrays]:
            nonlocal keeper
            folder = stack.enter_context(RunFolder.claim(job.settings))
            checkpoints = Checkpoints(folder.path, job.settings.checkpoint.keep)
            found, arrays = open_run(job, folder, checkpoints)
            if "history" in found:
                history = History.of(found["history"])
                journal = Journal.open(folder.path, history.log_bytes, job.settings.tensorboard)
                keeper = Keeper(
                    job, folder, checkpoints, stack.enter_context(journal), history.step
                )
                stack.callback(checkpoints.close)
            return found | {"path": str(folder.path), "own": _to_agree_on(job)}, arrays

        found, arrays = hosts.from_first_host(open_folder)
        path = Path(found["path"])
        if "result" in found:
            result = Result.of(found["result"], path)
            progress.say(f"The run in {path} is finished: {describe_result(result)}")
            return result
        if job.devices.host:
            changes = differences(found["own"], _to_agree_on(job))
            require(not changes, f"The first host has another run ({changes}).")
        history = History.of(found["history"])
        for topic, line in (describe_job(job, history.step) | {"folder": path}).items():
            progress.say(f"{topic:8} {line}")
        for note in job.dataset.notes:
            progress.say(note)
        started = time.perf_counter()
        trained = after_trunk(job, length) if (length := trunk_length(job)) else job
        history.seconds += time.perf_counter() - started
        stack.enter_context(progress)
        return _until_stopped(Loop(trained, progress, keeper, history, arrays), path)


def _to_agree_on(job: Job) -> dict[str, str]:
    if job.devices.hosts == 1:
        return {}
    # The last two change the programs that hosts run together, and where those end.
    own = {*LOGGING, *DEVICES, *PATHS} - {"profile", "train.accumulate"}
    return fingerprints(job) | {k: str(v) for k, v in dotted(plain(job.settings), own).items()}


def _until_stopped(loop: Loop, path: Path) -> Result:
    with deferred_signals() as loop.signals:
        try:
            return loop.run(path)
        except StoppedError:
            if loop.job.settings.checkpoint.keep:
                loop.progress.say(
                    f"Saved at step {loop.trainer.step:,}. To go on, run the same command "
                    f"with run_dir={path}"
                )
    raise UserError("The run was stopped by a signal.")  # whose earlier handler raised nothing
