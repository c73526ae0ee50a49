"""A command's arguments, from how people type them to how Hydra takes them."""

from pathlib import Path

from classicnets.config.overrides import quote
from classicnets.errors import require

PATH_KEYS = (
    "data.path",
    "data.labels",
    "data.label_column",
    "run_dir",
    "output",
    "hydra.sweep.dir",
)
MULTIRUN = ("-m", "--multirun")


def for_hydra(arguments: list[str]) -> list[str]:
    # Hydra takes no flag between two settings.
    flags_first = sorted(arguments, key=lambda argument: argument not in MULTIRUN)
    return [_with_literal_path(argument) for argument in flags_first]


def _with_literal_path(argument: str) -> str:
    key, _, value = argument.partition("=")
    require(key != "hydra.run.dir", "Set run_dir instead of hydra.run.dir.")
    if key.lstrip("+") not in PATH_KEYS or value in ("", "null"):
        return argument
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = value[1:-1]
    if key == "hydra.sweep.dir":
        folder = Path(value).expanduser()
        require(
            not any(folder.glob("[!.]*")),
            f"{folder} is not empty, and is left as it is. Choose another {key}.",
        )
        value = str(folder)
    return f"{key}={quote(value)}"
