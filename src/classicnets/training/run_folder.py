"""The files that a run leaves."""

import contextlib
import itertools
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml

from classicnets.classifier import WEIGHTS_FILE, Classifier
from classicnets.errors import UserError, require
from classicnets.settings import Settings
from classicnets.storage import whole_or_absent

FORMAT_VERSION = 1
RUNS = Path("runs")
TAKEN = "{} is not empty, and is left as it is. Choose another run_dir."


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @staticmethod
    def check(settings: Settings) -> None:
        """Refuse a `run_dir` that is taken."""
        if settings.run_dir:
            path = Path(settings.run_dir).expanduser()
            require(not path.is_file(), f"run_dir must be a folder; {path} is a file.")
            require(not any(path.glob("[!.]*")), TAKEN.format(path))

    @classmethod
    def create(cls, settings: Settings) -> "RunFolder":
        """Claim `run_dir`, or else a new folder under runs/, by writing its config.yaml."""
        cls.check(settings)
        if settings.run_dir:
            choices: Any = [Path(settings.run_dir).expanduser()]
        else:
            name = f"{datetime.now():%Y%m%d-%H%M%S}-{settings.model['name']}"
            choices = (RUNS / (f"{name}-{n}" if n > 1 else name) for n in itertools.count(1))
        plain = json.loads(json.dumps(asdict(settings)))  # enums become strings
        for path in choices:
            path.mkdir(parents=True, exist_ok=True)
            if any(path.glob("[!.]*")):
                continue
            # Of two runs that start at once, only one can create the file.
            with contextlib.suppress(FileExistsError):
                with open(path / "config.yaml", "x", encoding="utf-8") as file:
                    content = {"format_version": FORMAT_VERSION} | plain
                    yaml.safe_dump(content, file, sort_keys=False, allow_unicode=True)
                return cls(path)
        raise UserError(TAKEN.format(path))

    def log(self, row: Mapping[str, Any]) -> None:
        with open(self.path / "metrics.jsonl", "a", encoding="utf-8") as file:
            print(json.dumps(row), file=file)

    def save_weights(self, classifier: Classifier) -> None:
        with whole_or_absent(self.path / WEIGHTS_FILE) as path:
            classifier.save(path)

    def save_result(self, result: Mapping[str, Any]) -> None:
        with whole_or_absent(self.path / "result.json") as path:
            path.write_text(json.dumps(result, indent=2) + "\n", encoding="utf-8")
