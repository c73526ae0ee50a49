"""Running a job in a process of its own, which starts clean and leaves no memory behind."""

import contextlib
import itertools
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import IO

import filelock

from classicnets.settings import Settings
from classicnets.signals import deferred_signals
from classicnets.storage import cache_folder
from classicnets.studies.jobs import JobRecord, Sweep, read_record
from classicnets.terminal import say

WORKER = [sys.executable, "-P", "-m", "classicnets.commands.worker"]
SECONDS_BETWEEN_LOOKS = 0.05


def run_job(
    sweep: Sweep, overrides: Mapping[str, str], settings: Settings, beside_others: bool = False
) -> JobRecord:
    return run_entered(sweep, sweep.enter(overrides, settings), settings, beside_others)


def run_entered(
    sweep: Sweep, record: JobRecord, settings: Settings, beside_others: bool = False
) -> JobRecord:
    """A job `beside_others` waits for a GPU of its own, and prints into a file."""
    settings = replace(settings, run_dir=str(sweep.path / record.name))
    say(f"job      {record.name}")
    with contextlib.ExitStack() as stack:
        # A search may draw the same settings twice at once. The second then finds them finished.
        stack.enter_context(filelock.FileLock(sweep.file_of(record, ".lock")))
        environment, log = dict(os.environ), None
        if beside_others:
            log = stack.enter_context(open(sweep.file_of(record, ".log"), "ab"))
            environment |= stack.enter_context(_own_gpu())
        while (status := _work(pickle.dumps((sweep, record, settings)), environment, log)) is None:
            pass  # whoever handles the signal has chosen to go on
        record = read_record(sweep.file_of(record))
    if record.error == JobRecord.error:  # the job could not say why
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        sweep.save(record := replace(record, error=f"ended without a result ({cause})"))
    return record


def local_gpus() -> list[str]:
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in visible.split(",") if name not in ("", "-1")]
    try:
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        return subprocess.check_output(query, text=True, timeout=60).split()
    except OSError, subprocess.SubprocessError:
        return []


def _work(orders: bytes, environment: dict[str, str], log: IO[bytes] | None) -> int | None:
    """The worker's exit status, or None if we passed a signal on to it."""
    with (
        deferred_signals() as signals,
        subprocess.Popen(
            WORKER, stdin=subprocess.PIPE, stdout=log, stderr=log, env=environment
        ) as child,
    ):
        assert child.stdin
        with contextlib.suppress(BrokenPipeError), child.stdin:
            child.stdin.write(orders)
        while child.poll() is None and not signals:
            time.sleep(SECONDS_BETWEEN_LOOKS)
        child.terminate()  # which makes it save, if it is still running
    return None if signals else child.returncode


@contextlib.contextmanager
def _own_gpu() -> Iterator[dict[str, str]]:
    """The environment that shows a job one GPU, which no other sweep's job on this machine has."""
    gpus = local_gpus()
    if not gpus:
        yield {}
    for gpu in itertools.cycle(gpus):
        name = f"{os.uname().nodename}-{gpu}.lock".replace("/", "-")
        try:
            lock = filelock.FileLock(cache_folder("gpus") / name).acquire(SECONDS_BETWEEN_LOOKS)
        except filelock.Timeout:
            continue
        with lock:
            yield {"CUDA_VISIBLE_DEVICES": gpu}
        return
