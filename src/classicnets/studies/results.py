"""What an experiment measured, and the small file that keeps it."""

import json
import re
import statistics
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from classicnets.errors import require
from classicnets.storage import write_text

FORMAT_VERSION = 1
Curve = list[list[float]]
"""Epochs, and the errors at them in percent."""


@dataclass(frozen=True)
class ArmResult:
    """`seeds` are those that finished. A value is None if its level was not reached."""

    settings: list[str]
    seeds: list[int]
    failed: int
    values: list[float | None]
    top5_error: float
    training_error: float
    parameters: int
    multiply_adds: int
    images_per_second: float
    training_curve: Curve
    validation_curve: Curve

    @property
    def reached(self) -> list[float]:
        return [value for value in self.values if value is not None]

    @property
    def mean(self) -> float | None:
        """That of only the seeds that got there would flatter the arm."""
        return None if None in self.values else statistics.fmean(self.reached)

    @property
    def deviation(self) -> float | None:
        known = self.mean is not None and len(self.values) > 1
        return statistics.stdev(self.reached) if known else None


@dataclass(frozen=True)
class Results:
    """`changes` are the user's to the recipe, and `seconds` those of training alone."""

    experiment: str
    changes: list[str]
    failures: list[str]
    split: str
    examples: int
    seconds: float
    hardware: list[str]
    commits: list[str]
    jax: list[str]
    date: str
    arms: dict[str, ArmResult]

    def save(self, path: Path) -> None:
        stored: dict[str, Any] = {"format_version": FORMAT_VERSION} | asdict(self)
        for name, arm in self.arms.items():  # for readers of the file
            stored["arms"][name] |= {"mean": _short(arm.mean), "deviation": _short(arm.deviation)}
        # Lists of numbers stay on one line.
        numbers = re.compile(r"\[\n[-+.,\deEnul\s]*\]")
        text = numbers.sub(lambda m: json.dumps(json.loads(m[0])), json.dumps(stored, indent=2))
        write_text(path, text + "\n")

    @classmethod
    def read(cls, path: Path) -> Results:
        stored = json.loads(path.read_text("utf-8"))
        require(
            stored.pop("format_version") == FORMAT_VERSION, f"{path} needs a newer classicnets."
        )
        for arm in stored["arms"].values():
            del arm["mean"], arm["deviation"]
        return cls(**stored | {"arms": {k: ArmResult(**arm) for k, arm in stored["arms"].items()}})


def _short(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
