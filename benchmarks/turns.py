"""Contenders that live in a process each and take turns, so that noise slows all of them alike."""

import contextlib
import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial

Work = Callable[[], object]
_works: Mapping[str, Work]


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def race(
    contenders: Mapping[str, Callable[[], Mapping[str, Work]]], rounds: int
) -> tuple[dict[str, dict[str, list[float]]], dict[str, float]]:
    """Each contender gives its pieces of work, which are run once to warm up and then timed.

    Returns the seconds by contender and piece, and each contender's peak memory in GB.
    """
    spawn = multiprocessing.get_context("spawn")
    with contextlib.ExitStack() as stack:
        workers = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in contenders}

        def ask(name: str, question: Callable):
            return workers[name].submit(question).result()

        pieces = {name: ask(name, partial(_prepare, make)) for name, make in contenders.items()}
        seconds = {name: {piece: [] for piece in pieces[name]} for name in contenders}
        for _ in range(rounds):
            for name in contenders:
                for piece, times in seconds[name].items():
                    times.append(ask(name, partial(_time, piece)))
        return seconds, {name: ask(name, _peak_gigabytes) for name in contenders}


def ratio(theirs: list[float], ours: list[float]) -> str:
    """The median and range of the ratios within a round."""
    ratios = [their / our for their, our in zip(theirs, ours, strict=True)]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def _prepare(make: Callable[[], Mapping[str, Work]]) -> list[str]:
    global _works
    _works = make()
    for work in _works.values():
        work()
    return list(_works)


def _time(piece: str) -> float:
    started = time.perf_counter()
    _works[piece]()
    return time.perf_counter() - started


def _peak_gigabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
