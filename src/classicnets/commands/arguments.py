"""A command's arguments, from how people type them to how Hydra takes them."""

import os

from classicnets.config.experiments import with_experiment
from classicnets.config.overrides import quote, unquoted, with_implied
from classicnets.errors import require

LITERAL_KEYS = (
    "data.path",
    "data.labels",
    "data.label_column",
    "run_dir",
    "output",
    "runs",
    "layer",
    "class_name",
    "model.table",
    "hydra.sweep.dir",
)
PATH_LIST_KEYS = ("weights", "images")
MULTIRUN = ("-m", "--multirun")
FLAGS = (*MULTIRUN, "-h", "--help")


def for_hydra(arguments: list[str]) -> list[str]:
    in_a_sweep = any(flag in arguments for flag in MULTIRUN)
    overrides = with_experiment([with_literal_paths(each, in_a_sweep) for each in arguments])
    # Hydra takes no flag between two settings.
    return with_implied(sorted(overrides, key=lambda argument: argument not in FLAGS))


def with_literal_paths(argument: str, in_a_sweep: bool = False) -> str:
    key, _, value = argument.partition("=")
    require(key != "hydra.run.dir", "Set run_dir instead of hydra.run.dir.")
    if key in PATH_LIST_KEYS and value[:1] + value[-1:] == "[]" and not os.path.exists(value):
        paths = (unquoted(path.strip()) for path in value[1:-1].split(","))
        return f"{key}=[{','.join(quote(path) for path in paths if path)}]"
    if key.lstrip("+") not in (*LITERAL_KEYS, *PATH_LIST_KEYS):
        return argument
    swept = in_a_sweep and key != "hydra.sweep.dir" and not os.path.exists(unquoted(value))
    paths = (unquoted(path) for path in (value.split(",") if swept else [value]))
    if key in PATH_LIST_KEYS:
        return f"{key}=" + ",".join("[]" if p in ("", "null") else f"[{quote(p)}]" for p in paths)
    return f"{key}=" + ",".join(p if p in ("", "null") else quote(p) for p in paths)
