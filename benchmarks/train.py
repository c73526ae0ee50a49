"""Time training beside PyTorch: python -m benchmarks.train [--model lenet] [--batch-size 32]

Each contender lives in its own process, with the same allocator setting and the same images in
memory. They take turns, so that a noisy machine slows all of them alike.
"""

import argparse
import contextlib
import io
import multiprocessing
import platform
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version

import numpy as np

from classicnets.commands.allocator import keep_freed_memory, tune_allocator

OURS = "classicnets"
PEERS = ["eager", "channels-last", "compiled", "compiled channels-last"]
# Stored image shape, classes, augmentation, and steps in a turn.
WORK = {
    "alexnet": ((256, 256, 3), 1000, "photos", 2),
    "lenet": ((28, 28, 1), 10, "shift", 240),
}
EXAMPLES = 512

_train: Callable[[int], None]


def prepare(contender: str, model: str, batch_size: int) -> None:
    """In a worker: build the contender, and warm it up."""
    global _train
    shape, classes, _, steps = WORK[model]
    rng = np.random.default_rng(0)
    images = rng.integers(0, 256, (EXAMPLES, *shape), np.uint8)
    labels = rng.integers(0, classes, EXAMPLES)
    if contender == OURS:
        tune_allocator()
        _train = our_training(model, images, labels, batch_size)
    else:
        keep_freed_memory()  # without our trimming, which could only slow it
        from benchmarks.pytorch_peer import training

        _train = training(model, images, labels, batch_size, contender)
    _train(steps)


def our_training(
    model: str, images: np.ndarray, labels: np.ndarray, batch_size: int
) -> Callable[[int], None]:
    """The loop that `classicnets train` runs, with its logging and checks."""
    from rich.console import Console

    from classicnets.config.build import build_job
    from classicnets.config.compose import compose
    from classicnets.data.dataset import Dataset, Split
    from classicnets.training.loop import Loop
    from classicnets.training.progress import Progress
    from classicnets.training.run_folder import RunFolder

    _, classes, augment, _ = WORK[model]
    overrides = f"model={model} augment={augment} train.batch_size={batch_size} train.steps=100000"
    settings = compose([*overrides.split(), "schedule=constant", "optimizer.lr=0.001"])
    settings.run_dir = tempfile.mkdtemp(dir=".")
    split = Split(images, labels.astype(np.int32))
    job = build_job(settings, Dataset("noise", tuple(map(str, range(classes))), split, split))
    loop = Loop(job, RunFolder.create(settings), Progress(job.steps, Console(file=io.StringIO())))
    return lambda steps: loop.train_until(loop.trainer.step + steps)


def seconds_a_step(steps: int) -> float:
    started = time.perf_counter()
    _train(steps)
    return (time.perf_counter() - started) / steps


def peak_gigabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=WORK, default="alexnet")
    parser.add_argument("--batch-size", type=int, default=128)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    options = parser.parse_args()

    seconds: dict[str, list[float]] = {name: [] for name in [OURS, *options.peers]}
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.chdir(stack.enter_context(tempfile.TemporaryDirectory())))
        spawn = multiprocessing.get_context("spawn")
        workers = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in seconds}
        for name, worker in workers.items():
            worker.submit(prepare, name, options.model, options.batch_size).result()
        for _ in range(options.rounds):
            for name, worker in workers.items():
                seconds[name].append(worker.submit(seconds_a_step, WORK[options.model][3]).result())
        peaks = {name: worker.submit(peak_gigabytes).result() for name, worker in workers.items()}

    print(
        f"{options.model}, batch {options.batch_size}; Python {platform.python_version()}, "
        f"JAX {version('jax')}, PyTorch {version('torch')}\n"
    )
    print(
        "| Contender | ms a step | Its time / ours: median (range) | Peak GB |\n|---|---|---|---|"
    )
    for name, times in seconds.items():
        ratios = [theirs / ours for theirs, ours in zip(times, seconds[OURS], strict=True)]
        print(
            f"| {name if name == OURS else 'PyTorch, ' + name} "
            f"| {1000 * statistics.median(times):,.1f} "
            f"| {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}) "
            f"| {peaks[name]:.1f} |"
        )


if __name__ == "__main__":
    main()
