"""Time training beside PyTorch: python -m benchmarks.train [--model lenet] [--batch-size 32]

All have the same allocator setting, and the same images in memory.
"""

import argparse
import io
import platform
import statistics
from collections.abc import Callable
from functools import partial
from importlib.metadata import version

import numpy as np

from benchmarks.turns import Work, race, ratio, scratch_folder
from classicnets.commands.allocator import keep_freed_memory, tune_allocator

OURS = "classicnets"
PEERS = ["eager", "channels-last", "compiled", "compiled channels-last"]
# Stored image shape, classes, augmentation, and steps in a turn.
WORK = {
    "alexnet": ((256, 256, 3), 1000, "photos", 2),
    "lenet": ((28, 28, 1), 10, "shift", 240),
}
EXAMPLES = 512


def contender(name: str, model: str, batch_size: int) -> dict[str, Work]:
    shape, classes, _, steps = WORK[model]
    rng = np.random.default_rng(0)
    images = rng.integers(0, 256, (EXAMPLES, *shape), np.uint8)
    labels = rng.integers(0, classes, EXAMPLES)
    if name == OURS:
        tune_allocator()
        train = our_training(model, images, labels, batch_size)
    else:
        keep_freed_memory()  # without our trimming, which could only slow it
        from benchmarks.pytorch_peer import training

        train = training(model, images, labels, batch_size, name)
    return {"steps": partial(train, steps)}


def our_training(
    model: str, images: np.ndarray, labels: np.ndarray, batch_size: int
) -> Callable[[int], None]:
    """The loop that `classicnets train` runs, with its checks but not its files."""
    from rich.console import Console

    from classicnets.config.build import build_job
    from classicnets.config.compose import compose
    from classicnets.data.sources.listing import Labelled, Listing
    from classicnets.training.history import History
    from classicnets.training.loop import Loop
    from classicnets.training.progress import Progress

    _, classes, augment, _ = WORK[model]
    overrides = f"model={model} augment={augment} train.batch_size={batch_size} train.steps=100000"
    settings = compose([*overrides.split(), "schedule=constant", "optimizer.lr=0.001"])
    split = Labelled(images, labels.astype(np.int32))
    job = build_job(
        settings,
        Listing(tuple(map(str, range(classes))), dict.fromkeys(["train", "validation"], split)),
    )
    loop = Loop(job, Progress(job.steps, Console(file=io.StringIO())), None, History(), {})
    return lambda steps: loop.train_until(loop.trainer.step + steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=WORK, default="alexnet")
    parser.add_argument("--batch-size", type=int, default=128)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    options = parser.parse_args()

    work = options.model, options.batch_size
    with scratch_folder():
        contenders = {name: partial(contender, name, *work) for name in [OURS, *options.peers]}
        seconds, peaks = race(contenders, options.rounds)

    print(
        f"{options.model}, batch {options.batch_size}; Python {platform.python_version()}, "
        f"JAX {version('jax')}, PyTorch {version('torch')}\n"
    )
    print(
        "| Contender | ms a step | Its time / ours: median (range) | Peak GB |\n|---|---|---|---|"
    )
    for name, times in seconds.items():
        print(
            f"| {name if name == OURS else 'PyTorch, ' + name} "
            f"| {1000 * statistics.median(times['steps']) / WORK[options.model][3]:,.1f} "
            f"| {ratio(times['steps'], seconds[OURS]['steps'])} "
            f"| {peaks[name]:.1f} |"
        )


if __name__ == "__main__":
    main()
