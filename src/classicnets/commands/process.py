"""What a command does to its whole process, which the Python API leaves alone."""

import contextlib
import gc
import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator

import absl.logging

from classicnets.allocator import tune_allocator
from classicnets.cores import CORES
from classicnets.errors import TrainingWarning, UserError, require
from classicnets.storage import cache_folder
from classicnets.terminal import printable

COMPILED_BYTES = 2**31
# Importing JAX and tracing make millions of objects that stay. Python's own figure is 700.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


def prepare_process() -> None:
    """Call this before JAX is imported."""
    tune_allocator()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    absl.logging.set_verbosity(absl.logging.FATAL)  # Orbax would log errors that we explain
    logging.getLogger("asyncio").disabled = True  # and so would the tasks that it starts
    sys.unraisablehook = _unless_a_failed_save
    with contextlib.suppress(OSError):  # with no cache to write to, a run only starts slower
        # A program's loops are split for the cores that it was compiled on, which JAX's key omits.
        folder = cache_folder("compiled") / f"{CORES}-cores"
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder))
        os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(COMPILED_BYTES))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")


@contextlib.contextmanager
def reported(mistakes: list[Exception]) -> Iterator[None]:
    """Print a user's mistake, or a warning, as a line of text."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", TrainingWarning)
            warnings.showwarning = _show_warning
            yield
    except (UserError, OSError) as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        mistakes.append(error.with_traceback(None))  # its frames may hold a network's weights


@contextlib.contextmanager
def damage_reported() -> Iterator[Callable[[Exception], None]]:
    """Name each image that cannot be read as it comes, and fail once the others are done."""
    count = 0

    def report(error: Exception) -> None:
        nonlocal count
        count += 1
        print(printable(f"Cannot read {error}."), file=sys.stderr)

    yield report
    require(not count, f"{count:,} image(s) could not be read. The others are done.")


def _unless_a_failed_save(unraisable: sys.UnraisableHookArgs) -> None:
    """Once one array of a checkpoint has failed, TensorStore reports the others to nobody."""
    if str(unraisable.exc_value) != "Event loop is closed":
        sys.__unraisablehook__(unraisable)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(printable(f"warning: {message}"), file=sys.stderr)
