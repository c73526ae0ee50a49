"""A progress bar in a terminal, and plain lines elsewhere."""

import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

from classicnets.terminal import plain_console, printable

SECONDS_BETWEEN_LINES = 15


class Progress:
    def __init__(self, steps: int, console: Console | None = None) -> None:
        self._console = console or plain_console()
        self._steps = steps
        self._bar = Bar(
            BarColumn(bar_width=20),
            TextColumn("{task.description}"),
            console=self._console,
            transient=True,
            disable=not self._console.is_interactive,
        )
        self._task = self._bar.add_task("compiling", total=steps)
        self._started, self._first = time.monotonic(), 0
        self._last_line: float | None = None

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def say(self, line: str) -> None:
        self._console.print(printable(line), soft_wrap=True)

    def start_clock(self, step: int) -> None:
        self._started, self._first = time.monotonic(), step

    def update(self, step: int, loss: float, images_per_second: float, done: int) -> None:
        """Show `step`; the devices have `done` steps behind them, which may be a few more."""
        now = time.monotonic()
        seconds_a_step = (now - self._started) / (done - self._first)
        left = timedelta(seconds=round(seconds_a_step * (self._steps - step)))
        status = (
            f"step {step:,}/{self._steps:,}  loss {loss:.3f}  "
            f"{images_per_second:,.0f} images/s  {left} left"
        )
        if not self._bar.disable:
            self._bar.update(self._task, completed=step, description=status)
        elif self._last_line is None or now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            self.say(status)
