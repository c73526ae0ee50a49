from pathlib import Path

import numpy as np
import pytest

import classicnets
from scripts import draw_learnt_filters


def test_a_shrunken_start_is_taken_out_whole():
    start, added = np.array([2.0, 2, 0]), np.array([1.0, -1, 5])
    assert draw_learnt_filters.without(start, 0.9 * start + added) == pytest.approx(added)


@pytest.mark.parametrize(
    ("pixel", "share"), [((3, 3, 3), 0), ((1, 0, 0), 2 / 3), ((1, -1, 0), 1)], ids=str
)
def test_the_share_of_colour(pixel, share):
    kernels = np.reshape(pixel, (1, 1, 3, 1))
    assert draw_learnt_filters.colour_share(kernels) == pytest.approx(share)


@pytest.mark.slow
def test_the_seed_gives_the_start_back(capsys):
    rows = "conv1: {type: Conv, features: 4, kernel: 9}", "fc: {type: Dense, features: classes}"
    Path("net.yaml").write_text("\n".join(rows))
    settings = {"model.table": "net.yaml", "train.steps": 1, "optimizer.lr": 1e-6}
    classicnets.train(settings, model="custom", seed=3, run_dir="run")
    draw_learnt_filters.main("run", "learnt.png")
    assert "Learnt: 0% of the energy" in capsys.readouterr().out
    assert Path("learnt.png").exists()
