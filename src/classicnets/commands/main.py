"""The `classicnets` program: picks the command, and turns mistakes into a line of text."""

import argparse
import contextlib
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from unittest.mock import patch

import hydra
from omegaconf import DictConfig

from classicnets.commands import check, evaluate, predict, summary, train
from classicnets.commands.arguments import for_hydra
from classicnets.config.compose import CONFIG_MODULE, CONFIG_NAME, HYDRA_VERSION
from classicnets.config.mistakes import explained
from classicnets.errors import TrainingWarning, UserError, require, unknown
from classicnets.terminal import printable

COMMANDS = {
    "train": train,
    "evaluate": evaluate,
    "predict": predict,
    "summary": summary,
    "check": check,
}
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("-h", "--help", "--version"):
        print(version("classicnets") if name == "--version" else _usage())
        return 0
    mistakes: list[Exception] = []

    def task(config: DictConfig) -> None:
        # Reported here, so that Hydra adds nothing to it and a grid's other jobs go on.
        with _reported(mistakes):
            COMMANDS[name].run(config)

    try:
        with _reported(mistakes), explained(), warnings.catch_warnings():
            require(name in COMMANDS, unknown("command", name, COMMANDS))
            warnings.simplefilter("always", TrainingWarning)
            warnings.showwarning = _show_warning
            _launch(task, [f"classicnets {name}", *for_hydra(rest)])
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    return 1 if mistakes else 0


def _launch(task: Callable[[DictConfig], None], argv: list[str]) -> None:
    with (
        patch.object(sys, "argv", argv),
        patch.dict(os.environ, HYDRA_FULL_ERROR="1"),  # Hydra raises errors instead of printing
        # Python 3.14 added this check, which Hydra's lazily made help text fails.
        patch.object(argparse.ArgumentParser, "_check_help", lambda *_: None, create=True),
    ):
        hydra.main(f"pkg://{CONFIG_MODULE}", CONFIG_NAME, HYDRA_VERSION)(task)()


@contextlib.contextmanager
def _reported(mistakes: list[Exception]) -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        mistakes.append(error.with_traceback(None))  # its frames may hold a network's weights


def _usage() -> str:
    commands = "".join(f"  {name:10}{module.__doc__}\n" for name, module in COMMANDS.items())
    return (
        f"usage: classicnets COMMAND [key=value ...]\n\n{commands}\n"
        "classicnets COMMAND --help lists the settings."
    )


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"warning: {message}", file=sys.stderr)
