"""The `classicnets` program: picks the command, and turns mistakes into a line of text."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from unittest.mock import patch

import hydra
from omegaconf import DictConfig

from classicnets.commands import (
    check,
    evaluate,
    export,
    features,
    predict,
    report,
    reproduce,
    summary,
    sweep,
    train,
    visualize,
)
from classicnets.commands.arguments import for_hydra
from classicnets.commands.process import reported
from classicnets.config.compose import CONFIG_MODULE, CONFIG_NAME, HYDRA_VERSION
from classicnets.config.mistakes import explained
from classicnets.errors import require, unknown

COMMANDS = {
    "train": train,
    "reproduce": reproduce,
    "evaluate": evaluate,
    "predict": predict,
    "features": features,
    "visualize": visualize,
    "export": export,
    "report": report,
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
        with reported(mistakes):
            COMMANDS[name].run(config)

    try:
        with reported(mistakes), explained():
            require(name in COMMANDS, unknown("command", name, COMMANDS))
            if name == "reproduce":
                reproduce.run(rest)
            elif name == "train" and sweep.is_sweep(rest):
                sweep.run(rest, partial(_launch, name))
            else:
                _launch(name, task, rest)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    return 1 if mistakes else 0


def _launch(name: str, task: Callable[[DictConfig], object], arguments: list[str]) -> None:
    with (
        patch.object(sys, "argv", [f"classicnets {name}", *for_hydra(arguments)]),
        patch.dict(os.environ, HYDRA_FULL_ERROR="1"),  # Hydra raises errors instead of printing
        # Python 3.14 added this check, which Hydra's lazily made help text fails.
        patch.object(argparse.ArgumentParser, "_check_help", lambda *_: None, create=True),
    ):
        hydra.main(f"pkg://{CONFIG_MODULE}", CONFIG_NAME, HYDRA_VERSION)(lambda c: task(c))()


def _usage() -> str:
    commands = "".join(f"  {name:11}{module.__doc__}\n" for name, module in COMMANDS.items())
    return (
        f"usage: classicnets COMMAND [key=value ...]\n\n{commands}\n"
        "classicnets COMMAND --help lists the settings."
    )
