"""A command's arguments, from how people type them to how Hydra takes them."""

from pathlib import Path

from classicnets.config.overrides import quote, with_implied
from classicnets.errors import require

PATH_KEYS = (
    "data.path",
    "data.labels",
    "data.label_column",
    "run_dir",
    "output",
    "model.table",
    "hydra.sweep.dir",
)
PATH_LIST_KEYS = ("weights", "images")
MULTIRUN = ("-m", "--multirun")


def for_hydra(arguments: list[str]) -> list[str]:
    # Hydra takes no flag between two settings.
    flags_first = sorted(arguments, key=lambda argument: argument not in MULTIRUN)
    return with_implied([_with_literal_path(argument) for argument in flags_first])


def _with_literal_path(argument: str) -> str:
    key, _, value = argument.partition("=")
    require(key != "hydra.run.dir", "Set run_dir instead of hydra.run.dir.")
    if key in PATH_LIST_KEYS:
        several = value.startswith("[") and value.endswith("]") and not Path(value).exists()
        paths = [path.strip() for path in value[1:-1].split(",")] if several else [value]
        return f"{key}=[{','.join(quote(unquoted(p)) for p in paths if p not in ('', 'null'))}]"
    if key.lstrip("+") not in PATH_KEYS or value in ("", "null"):
        return argument
    return f"{key}={quote(unquoted(value))}"


def unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value
