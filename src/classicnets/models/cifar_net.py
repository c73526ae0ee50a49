"""The four-layer CIFAR-10 network of the AlexNet paper, as cuda-convnet has it."""

from enum import StrEnum

from classicnets.layers import Conv, Dense, Dropout, Layer, Local, Lrn, MaxPool, Network, Relu, Tanh
from classicnets.settings import check_range

Activation = StrEnum("Activation", "relu tanh")
Init = StrEnum("Init", "he paper")
Removed = StrEnum("Removed", "none conv2 local3")
Towers = StrEnum("Towers", "merged two one")


def cifar_net(
    classes: int,
    init: Init = Init.he,
    activation: Activation = Activation.relu,
    lrn: bool = True,
    overlap: bool = True,
    dropout: float = 0.0,
    towers: Towers = Towers.merged,
    removed: Removed = Removed.none,
) -> Network:
    check_range("model.dropout", dropout, 0, 0.99)
    width, groups = 32 if towers is Towers.one else 64, 2 if towers is Towers.two else 1
    stds = (1e-4, 0.01, 0.04) if init is Init.paper else (None, None, None)
    squash = Relu() if activation is Activation.relu else Tanh()
    norm = Lrn(5, k=1.0, alpha=1e-3 / 5, groups=groups)
    pool = MaxPool(3, 2, pad=(0, 1)) if overlap else MaxPool(2, 2)  # sizes round up
    table: dict[str, Layer] = {
        "conv1": Conv(width, 5, pad=2, std=stds[0]), "relu1": squash, "norm1": norm, "pool1": pool,
        "conv2": Conv(width, 5, pad=2, groups=groups, std=stds[1]), "relu2": squash,
        "norm2": norm, "pool2": pool,
        "local3": Local(32, 3, pad=1, std=stds[2]), "relu3": squash,
        "local4": Local(32, 3, pad=1, std=stds[2]), "relu4": squash, "drop4": Dropout(dropout),
        "fc": Dense(classes, std=0.01),
    }  # fmt: skip
    gone = [removed, f"relu{removed[-1]}"] + ["norm1", "norm2"] * (not lrn)
    gone += ["drop4"] * (not dropout)
    return Network({name: layer for name, layer in table.items() if name not in gone})
