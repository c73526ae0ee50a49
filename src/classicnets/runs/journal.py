"""A run's metrics, as JSON Lines and, on request, for TensorBoard."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from classicnets.errors import UserError

METRICS = "metrics.jsonl"


def read_rows(folder: Path) -> list[dict[str, Any]]:
    """A run that goes on, or was killed, may end in half a row."""
    try:
        with open(folder / METRICS, "rb") as file:
            return [json.loads(line) for line in file if line.endswith(b"\n") and line.strip()]
    except FileNotFoundError:
        return []
    except ValueError:
        raise UserError(f"{folder / METRICS} is damaged.") from None


class Journal:
    def __init__(self, file: BinaryIO, board: Any) -> None:
        self._file, self._board = file, board

    @classmethod
    @contextlib.contextmanager
    def open(cls, folder: Path, size: int, tensorboard: bool) -> Iterator[Journal]:
        """Rows beyond the first `size` bytes are of steps that will be taken again."""
        with contextlib.ExitStack() as stack:
            file = stack.enter_context(open(folder / METRICS, "a+b"))
            file.truncate(min(size, file.tell()))
            journal = cls(file, stack.enter_context(_empty_board(folder)) if tensorboard else None)
            if tensorboard:  # made anew from the rows, so that it has each step once too
                for row in read_rows(folder):
                    journal._plot(row)
            yield journal

    def add(self, row: Mapping[str, Any]) -> None:
        self._file.write(f"{json.dumps(row)}\n".encode())
        self._file.flush()
        if self._board:
            self._plot(row)

    def secure(self) -> int:
        """Make the rows so far outlast a power cut, and give their size."""
        os.fsync(self._file.fileno())
        return os.fstat(self._file.fileno()).st_size

    def _plot(self, row: Mapping[str, Any]) -> None:
        for key in row.keys() - {"step", "epoch", "split", "examples"}:
            self._board.add_scalar(f"{key}/{row['split']}", row[key], row["step"])


def _empty_board(folder: Path) -> Any:
    from tensorboardX import SummaryWriter

    for events in folder.glob("tensorboard/events.out.tfevents.*"):
        events.unlink()
    return SummaryWriter(str(folder.absolute() / "tensorboard"), flush_secs=10)
