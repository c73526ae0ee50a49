"""Training processes of our own, killed without warning."""

import multiprocessing
import os
import random
import time
from pathlib import Path

import numpy as np
import pytest

from classicnets.commands.main import main
from tests.helpers import TINY, stored_run

RECIPE = (
    f"{TINY} augment=shift train.batch_size=8 train.epochs=3 train.average=0.9 schedule=plateau "
    "schedule.patience=1 train.early_stopping=9 checkpoint.minutes=0"
)


def start(folder):
    # A server that has done the imports, and has not started JAX, saves seconds each time.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["classicnets.training.running", "classicnets.config.build", "orbax.checkpoint"]
    )
    process = context.Process(target=main, args=[["train", *RECIPE.split(), f"run_dir={folder}"]])
    process.start()
    return process


def finish(folder):
    process = start(folder)
    process.join(120)
    process.kill()
    return stored_run(folder)


def size(file):
    return file.stat().st_size if file.exists() else -1


@pytest.mark.slow
@pytest.mark.parametrize("kills", [8, pytest.param(20, marks=pytest.mark.long)])
def test_kills_at_random_moments_change_nothing(kills, tiny_table, monkeypatch):
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", os.path.abspath("compiled"))
    monkeypatch.setenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    unbroken, draws, in_a_save = finish("unbroken"), random.Random(0), 0
    for number in range(kills):
        folder, process = Path(f"run{number}"), start(f"run{number}")
        logged = draws.uniform(0, 0.8) * len(unbroken["metrics"])
        while process.is_alive() and size(folder / "metrics.jsonl") < logged:
            time.sleep(0.001)
        while process.is_alive() and number % 2 and not any(folder.glob("checkpoints/.*")):
            time.sleep(0.001)
        time.sleep(draws.uniform(0, 0.01 if number % 2 else 0.08))
        process.kill()
        process.join()
        assert process.exitcode == -9
        in_a_save += any(folder.glob("checkpoints/.*"))
        np.testing.assert_equal(finish(folder), unbroken)
    assert in_a_save >= kills // 6
