"""A sweep's folder, which has a run folder for each job and a record of how it went."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from secrets import token_hex
from typing import Any

from classicnets.errors import require
from classicnets.runs.recipe import LOGGING, dotted, matches, plain
from classicnets.settings import Settings
from classicnets.storage import RUNS, digest, write_text

FORMAT_VERSION = 1
RECORDS = "jobs"
MAX_NAME, MAX_VALUE = 200, 40


@dataclass
class JobRecord:
    """`launch` tells which of a sweep's launches last asked for the job."""

    name: str
    overrides: dict[str, str]
    recipe: str | None
    launch: str
    error: str | None = "did not finish"
    validation_accuracy: float | None = None
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Sweep:
    path: Path
    launch: str

    @classmethod
    def open(cls, folder: Any) -> Sweep:
        launch = token_hex(4)
        path = Path(folder or RUNS / f"{datetime.now():%Y%m%d-%H%M%S}-sweep-{launch[:4]}")
        path = path.expanduser()
        require(
            not path.is_file() and (is_sweep_folder(path) or not any(path.glob("[!.]*"))),
            f"{path} is not empty, and is no sweep. Choose another folder for it.",
        )
        return cls(path, launch)

    def enter(
        self, overrides: Mapping[str, str], settings: Settings | None, label: str | None = None
    ) -> JobRecord:
        """Record a job as begun, in the folder of an earlier one that had the same settings.

        A new folder is named by the `label`, or else by the overrides.
        """
        overrides = {k: v for k, v in sorted(overrides.items()) if not matches(k, LOGGING)}
        recipe = _recipe(settings) if settings else None
        same = (each.name for each in read_records(self.path) if recipe and each.recipe == recipe)
        name = f"{label[-MAX_NAME:]}_{recipe}" if label else job_name(overrides)
        record = JobRecord(next(same, name), overrides, recipe, self.launch)
        self.save(record)
        return record

    def file_of(self, record: JobRecord, suffix: str = ".json") -> Path:
        return self.path / RECORDS / f"{record.name}{suffix}"

    def save(self, record: JobRecord) -> None:
        write_text(self.file_of(record), json.dumps(asdict(record), indent=2) + "\n")

    def jobs(self) -> list[JobRecord]:
        """Those of this launch."""
        return [record for record in read_records(self.path) if record.launch == self.launch]


def is_sweep_folder(path: Path) -> bool:
    return (path / RECORDS).is_dir() or (path / "multirun.yaml").is_file()


def read_records(folder: Path) -> list[JobRecord]:
    return [read_record(file) for file in sorted(folder.glob(f"{RECORDS}/[!.]*.json"))]


def read_record(file: Path) -> JobRecord:
    stored: dict[str, Any] = json.loads(file.read_text("utf-8"))
    require(stored["format_version"] == FORMAT_VERSION, f"{file} needs a newer classicnets.")
    return JobRecord(**stored)


def _recipe(settings: Settings) -> str:
    """Of what differs from the schema's defaults, so that a new setting changes none."""
    usual, own = (dotted(plain(each), LOGGING) for each in (Settings(), settings))
    return f"{digest(sorted(pair for pair in own.items() if pair not in usual.items())):016x}"


def job_name(overrides: Mapping[str, str]) -> str:
    """As in `optimizer.lr-0.1_seed-0`. What a path cannot say is made up for by a hash."""
    safe = {k: re.sub(r"[^a-z0-9._+-]+", "", v.lower())[-MAX_VALUE:] for k, v in overrides.items()}
    name = "_".join(f"{key}-{value}" for key, value in safe.items()).replace("/", ".")
    exact = safe == overrides and len(name) <= MAX_NAME
    return (name or "defaults") if exact else f"{name[:MAX_NAME]}_{digest(overrides) >> 32:08x}"
