"""Whole programs that take turns. One runs at a time, so that noise slows them all alike."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import psutil

SECONDS_BETWEEN_LOOKS = 0.005


@dataclass(frozen=True)
class Program:
    """It works in `folder`, which is emptied first. If it never ends, it adds lines to `log`."""

    folder: Path
    command: Sequence[object]
    environment: Mapping[str, str] = field(default_factory=dict)
    log: str = "log"

    @contextlib.contextmanager
    def started(self) -> Iterator[Running]:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        with open(self.folder / "output", "w") as output:
            process = subprocess.Popen(
                [*map(str, self.command)],
                cwd=self.folder,
                env={**os.environ, **self.environment},
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                yield Running(self, process)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def seconds_in_all(self) -> float:
        with self.started() as running:
            started = time.perf_counter()
            if running.process.wait():
                raise running.failure()
            return time.perf_counter() - started

    def seconds_to_a_line(self) -> float:
        with self.started() as running:
            return running.turn()


@dataclass(eq=False)
class Running:
    program: Program
    process: subprocess.Popen
    peak_bytes: int = 0

    def turn(self) -> float:
        """Let it run until it has logged another line, and give the seconds that this took."""
        size, started = self._logged(), time.perf_counter()
        os.killpg(self.process.pid, signal.SIGCONT)
        watched = psutil.Process(self.process.pid)
        while self._logged() == size:
            if self.process.poll() is not None:
                raise self.failure()
            self.peak_bytes = max(self.peak_bytes, watched.memory_info().rss)
            time.sleep(SECONDS_BETWEEN_LOOKS)
        os.killpg(self.process.pid, signal.SIGSTOP)
        return time.perf_counter() - started

    def failure(self) -> RuntimeError:
        return RuntimeError(
            f"{self.program.command}\n{(self.program.folder / 'output').read_text()}"
        )

    def _logged(self) -> int:
        log = self.program.folder / self.program.log
        return log.stat().st_size if log.exists() else 0
