"""AlexNet (Krizhevsky, Sutskever and Hinton, 2012). Its two GPUs are the two groups."""

from enum import StrEnum

from classicnets.layers import (
    Conv,
    Dense,
    Dropout,
    Layer,
    Lrn,
    MaxPool,
    Network,
    Relu,
    SpatialLrn,
    Tanh,
)
from classicnets.settings import check_range

Activation = StrEnum("Activation", "relu tanh")
Init = StrEnum("Init", "he paper caffe as_run")
Norm = StrEnum("Norm", "before_pool after_pool as_run none")
Removed = StrEnum("Removed", "none conv2 conv3 conv4")
Towers = StrEnum("Towers", "two one merged")

WIDTHS = {"two": (96, 256, 384, 384, 256), "one": (48, 128, 192, 192, 256)}
STARTS_POSITIVE = ("conv2", "conv4", "conv5", "fc6", "fc7")
OTHER_DEVIATIONS = {
    "caffe": dict.fromkeys(("fc6", "fc7"), 0.005),
    "as_run": dict.fromkeys(("conv3", "conv4", "conv5"), 0.03),
}
# What follows conv1, and what follows conv2.
ORDERS = {
    "before_pool": ("relu1 norm1 pool1", "relu2 norm2 pool2"),
    "after_pool": ("relu1 pool1 norm1", "relu2 pool2 norm2"),
    "as_run": ("norm1 pool1 relu1", "relu2 norm2 spatial2 pool2"),
    "none": ("relu1 pool1", "relu2 pool2"),
}


def alexnet(
    classes: int,
    size: int = 227,
    init: Init = Init.he,
    activation: Activation = Activation.relu,
    towers: Towers = Towers.two,
    removed: Removed = Removed.none,
    overlap: bool = True,
    dropout: float = 0.5,
    inverted_dropout: bool = False,
    lrn: Norm = Norm.before_pool,
    lrn_across_towers: bool = False,
    lrn_size: int = 5,
    lrn_k: float = 2.0,
    lrn_alpha: float = 1e-4,
    lrn_beta: float = 0.75,
) -> Network:
    check_range("model.dropout", dropout, 0, 0.99)
    check_range("model.lrn_size", lrn_size, 1, 48)
    check_range("model.lrn_k", lrn_k, 1e-9)
    check_range("model.lrn_alpha", lrn_alpha, 0)
    check_range("model.lrn_beta", lrn_beta, 0)
    widths, groups = WIDTHS.get(towers, WIDTHS["two"]), 2 if towers is Towers.two else 1
    squash = Relu() if activation is Activation.relu else Tanh()
    norm = Lrn(lrn_size, lrn_k, lrn_alpha, lrn_beta, 1 if lrn_across_towers else groups)
    pool, drop = MaxPool(3 if overlap else 2, 2), Dropout(dropout, inverted_dropout)
    kinds = {"relu": squash, "norm": norm, "pool": pool, "spatial": SpatialLrn()}
    block1, block2 = ({name: kinds[name[:-1]] for name in names.split()} for names in ORDERS[lrn])
    table: dict[str, Layer] = {
        # The 2012 code rounded its output size up, which gave 55x55 maps from 224 pixels.
        "conv1": Conv(widths[0], 11, stride=4, pad=(0, 3) if size == 224 else 0), **block1,
        "conv2": Conv(widths[1], 5, pad=2, groups=groups), **block2,
        "conv3": Conv(widths[2], 3, pad=1), "relu3": squash,
        "conv4": Conv(widths[3], 3, pad=1, groups=groups), "relu4": squash,
        "conv5": Conv(widths[4], 3, pad=1, groups=groups), "relu5": squash, "pool5": pool,
        "fc6": Dense(4096), "relu6": squash, "drop6": drop,
        "fc7": Dense(4096), "relu7": squash, "drop7": drop,
        "fc8": Dense(classes, std=0.01),
    }  # fmt: skip
    gone = (removed, removed.replace("conv", "relu"))
    return Network({n: _started(n, layer, init) for n, layer in table.items() if n not in gone})


def _started(name: str, layer: Layer, init: Init) -> Layer:
    if init is Init.he or not isinstance(layer, Conv | Dense):
        return layer
    bias = (0.1 if init is Init.caffe else 1.0) * (name in STARTS_POSITIVE)
    return layer.clone(std=OTHER_DEVIATIONS.get(init, {}).get(name, 0.01), bias=bias)
