"""Which settings make a run what it is, and which may change when it resumes."""

import fnmatch
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from classicnets.errors import require
from classicnets.settings import Settings

LOGGING = ("run_dir", "train.log_every", "checkpoint.*", "tensorboard", "profile")
DEVICES = (
    "parallel.*",
    "ops",
    "deterministic",
    "train.accumulate",
    "data.stream",
    "data.processes",
)
LENGTH = ("train.epochs", "train.steps")
# Files may move. What they hold is compared instead.
PATHS = ("data.path", "data.labels", "weights", "model.table")


def plain(settings: Settings) -> dict[str, Any]:
    return json.loads(json.dumps(asdict(settings)))  # enums become strings


def dotted(
    values: Mapping[str, Any], without: Iterable[str] = (), prefix: str = ""
) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat |= dotted(value, without, f"{prefix}{key}.")
        elif not matches(f"{prefix}{key}", without):
            flat[f"{prefix}{key}"] = value
    return flat


def matches(key: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch.fnmatchcase(key, pattern) for pattern in patterns)


def require_same_recipe(stored: Mapping[str, Any], settings: Settings, where: object) -> None:
    free = (*LOGGING, *DEVICES, *LENGTH, *PATHS)
    # A setting that is newer than the run had its default then.
    old = dotted(plain(Settings()), free) | dotted(stored, free)
    new = dotted(plain(settings), free)
    # A newer switch of a model counts through the fingerprint of its layers.
    switches = {key: value for key, value in new.items() if key.startswith("model.")}
    require_same_run(switches | old, new, where)


def require_same_run(old: Mapping[str, Any], new: Mapping[str, Any], where: object) -> None:
    changes = differences(old, new)
    require(
        not changes, f"{where} holds another run ({changes}). Undo that, or use another folder."
    )


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    changed = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    changed = ["model.name"] if "model.name" in changed else changed  # which explains the rest
    return "; ".join(f"{key}: {old.get(key)} there, {new.get(key)} here" for key in changed)
