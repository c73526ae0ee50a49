"""The `classicnets` program: picks the command, and turns mistakes into a line of text."""

import os
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import version

import hydra
from omegaconf import DictConfig

from classicnets.commands import summary, train
from classicnets.config.compose import CONFIG_MODULE, CONFIG_NAME, HYDRA_VERSION
from classicnets.config.mistakes import explained, unknown
from classicnets.config.overrides import quote_paths
from classicnets.errors import UserError, require

COMMANDS = {"train": train, "summary": summary}
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("-h", "--help", "--version"):
        print(version("classicnets") if name == "--version" else _usage())
        return 0
    try:
        require(name in COMMANDS, unknown("command", name, COMMANDS))
        with warnings.catch_warnings(), explained():
            warnings.showwarning = _show_warning
            _launch(name, COMMANDS[name].run, rest)
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    return 0


def _launch(name: str, command: Callable[[DictConfig], object], arguments: list[str]) -> None:
    sys.argv = [f"classicnets {name}", *map(quote_paths, arguments)]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors instead of printing them
    hydra.main(f"pkg://{CONFIG_MODULE}", CONFIG_NAME, HYDRA_VERSION)(command)()


def _usage() -> str:
    commands = "".join(f"  {name:9}{module.__doc__}\n" for name, module in COMMANDS.items())
    return (
        f"usage: classicnets COMMAND [key=value ...]\n\n{commands}\n"
        "classicnets COMMAND --help lists the settings."
    )


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"warning: {message}", file=sys.stderr)
