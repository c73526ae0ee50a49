"""What training added to AlexNet's first kernels: python -m scripts.draw_learnt_filters RUN FILE

After a short run the kernels are still mostly their random start, which the seed gives back.
"""

import sys
from dataclasses import replace
from pathlib import Path

import jax.numpy as jnp
import numpy as np

import classicnets
from classicnets.runs.folder import RunFolder
from classicnets.training.step import INIT, stream

LAYER = "conv1"


def without(start: np.ndarray, kernels: np.ndarray) -> np.ndarray:
    """Weight decay has shrunk the start, so its share is fitted by least squares."""
    return kernels - start * np.vdot(kernels, start) / np.vdot(start, start)


def colour_share(kernels: np.ndarray) -> float:
    """Of their energy: 0 for grey kernels, and 2/3 for noise."""
    return float(kernels.var(axis=2).sum() / np.square(kernels).mean(axis=2).sum())


def main(run: str, output: str) -> None:
    trained = classicnets.load(run)
    key = stream(jnp.uint32(RunFolder(Path(run)).config()["seed"]), INIT)
    start = trained.network.split(1)[0].init(key, trained.preprocessing.shape)[LAYER]["kernel"]
    kernels = np.asarray(trained.params[LAYER]["kernel"])
    learnt = without(np.asarray(start), kernels)
    print(f"Learnt: {np.square(learnt).sum() / np.square(kernels).sum():.0%} of the energy")
    for number, tower in enumerate(np.split(learnt, 2, axis=3), 1):
        print(f"Tower {number}: {colour_share(tower):.0%} of that is colour")
    params = trained.params | {LAYER: trained.params[LAYER] | {"kernel": learnt}}
    classicnets.visualize(weights=replace(trained, params=params), view="filters", output=output)


if __name__ == "__main__":
    main(*sys.argv[1:])
