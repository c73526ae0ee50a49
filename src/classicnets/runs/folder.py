"""A run's folder: claiming it, and the files in it that are written whole."""

import contextlib
import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import filelock
import yaml

from classicnets.errors import UserError, require
from classicnets.runs.recipe import plain, require_same_recipe
from classicnets.settings import Settings
from classicnets.storage import RUNS, write_text

FORMAT_VERSION, MISTAKES_VERSION = 1, 1
CONFIG, ORIGIN, RESULT, MISTAKES = "config.yaml", "run.json", "result.json", "mistakes.json"
REPORT = "report.html"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Refuse a `run_dir` that holds anything but this same run."""
        if not settings.run_dir:
            return
        path = Path(settings.run_dir).expanduser()
        require(not path.is_file(), f"run_dir must be a folder; {path} is a file.")
        if any(path.glob("[!.]*")):
            require_same_recipe(cls(path).config(), settings, path)

    @classmethod
    @contextlib.contextmanager
    def claim(cls, settings: Settings) -> Iterator[RunFolder]:
        """Lock `run_dir`, or else a new folder under runs/."""
        cls.check(settings)
        path = Path(settings.run_dir).expanduser() if settings.run_dir else _new_folder(settings)
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(path / ".lock").acquire(timeout=0)
        except filelock.Timeout:
            raise UserError(f"{path} is in use by another run.") from None
        with lock:
            cls.check(settings)  # another run may have come and gone since
            for partial in path.glob(".*.partial"):
                partial.unlink()
            yield cls(path)

    def config(self) -> dict[str, Any]:
        config = None
        with contextlib.suppress(FileNotFoundError, UnicodeError, yaml.YAMLError):
            config = yaml.safe_load((self.path / CONFIG).read_text("utf-8"))
        if not isinstance(config, dict) or "format_version" not in config:
            raise UserError(f"{self.path} is not empty, and is no run. Choose another run_dir.")
        require(
            config.pop("format_version") == FORMAT_VERSION,
            f"The run in {self.path} needs a newer classicnets.",
        )
        return config

    def save_config(self, settings: Settings) -> None:
        content = {"format_version": FORMAT_VERSION} | plain(settings)
        write_text(self.path / CONFIG, yaml.safe_dump(content, sort_keys=False, allow_unicode=True))

    def read(self, name: str) -> dict[str, Any] | None:
        try:
            return json.loads((self.path / name).read_text("utf-8"))
        except FileNotFoundError:
            return None
        except ValueError:
            raise UserError(
                f"{self.path / name} is damaged. Delete it to go on without it."
            ) from None

    def write(self, name: str, content: Mapping[str, Any], indent: int | None = 2) -> None:
        write_text(self.path / name, json.dumps(content, indent=indent) + "\n")


def _new_folder(settings: Settings) -> Path:
    name = f"{datetime.now():%Y%m%d-%H%M%S}-{settings.model['name']}"
    RUNS.mkdir(exist_ok=True)
    for number in itertools.count(1):
        path = RUNS / (f"{name}-{number}" if number > 1 else name)
        with contextlib.suppress(FileExistsError):  # of runs that start at once, one can make it
            path.mkdir()
            break
    return path
