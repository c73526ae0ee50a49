"""LeNet-5 as it was published (LeCun, Bottou, Bengio and Haffner, 1998)."""

from enum import StrEnum

import numpy as np

from classicnets.layers import Conv, Dense, Network, Pad, Rbf, ScaledTanh, SparseConv, Subsample
from classicnets.layers.linear import Uniform

Init = StrEnum("Init", "paper lecun")

BACKGROUND = -0.1
# The paper's table 1: the S2 maps that each C3 map sees.
C3_INPUTS = (
    (0, 1, 2), (1, 2, 3), (2, 3, 4), (3, 4, 5), (0, 4, 5), (0, 1, 5),
    (0, 1, 2, 3), (1, 2, 3, 4), (2, 3, 4, 5), (0, 3, 4, 5), (0, 1, 4, 5), (0, 1, 2, 5),
    (0, 1, 3, 4), (1, 2, 4, 5), (0, 2, 3, 5),
    (0, 1, 2, 3, 4, 5),
)  # fmt: skip
# The paper shows its 7x12 codes only as a small picture. These are our own drawings.
DIGITS = """
..###.. ...##.. .#####. ######. ....##. ####### ..####. ####### .#####. .#####.
.##.##. ..###.. ##...## .....## ...###. ##..... .##.... ####### ##...## ##...##
##...## .####.. .....## .....## ..####. ##..... ##..... .....## ##...## ##...##
##...## ...##.. .....## ....##. .##.##. ##..... ##..... ....##. ##...## ##...##
##...## ...##.. ....##. ..###.. ##..##. ######. ##..... ....##. .##.##. ##..###
##...## ...##.. ...##.. ....##. ##..##. .....## ######. ...##.. ..###.. .######
##...## ...##.. ..##... .....## ##..##. .....## ###..## ...##.. .##.##. .....##
##...## ...##.. .##.... .....## ####### .....## ##...## ..##... ##...## .....##
##...## ...##.. ##..... .....## ####### .....## ##...## ..##... ##...## .....##
##...## ...##.. ##..... .....## ....##. ##...## ##...## ..##... ##...## ....##.
.##.##. ...##.. ####### ##...## ....##. ##..##. ##...## .##.... ##...## ...##..
..###.. .###### ####### .#####. ....##. .####.. .#####. .##.... .#####. .###...
"""


def lenet5(classes: int, init: Init = Init.paper) -> Network:
    draw: Uniform = "lenet5" if init is Init.paper else "lecun"
    squash = ScaledTanh()
    return Network({
        "border": Pad(2, BACKGROUND),
        "c1": Conv(6, 5, draw=draw), "a1": squash,
        "s2": Subsample(draw), "a2": squash,
        "c3": SparseConv(C3_INPUTS, 5, draw), "a3": squash,
        "s4": Subsample(draw), "a4": squash,
        "c5": Conv(120, 5, draw=draw), "a5": squash,
        "f6": Dense(84, draw=draw), "a6": squash,
        "output": Rbf(codes(classes)),
    })  # fmt: skip


def codes(classes: int) -> tuple[str, ...]:
    """The ten digits, and then random patterns."""
    digits = ["".join(DIGITS.split()[digit::10]) for digit in range(10)]
    others = np.random.default_rng(0).choice(["#", "."], (max(0, classes - 10), 84))
    return (*digits[:classes], *map("".join, others))
