"""AlexNet (Krizhevsky, Sutskever and Hinton, 2012). Its two GPUs are the two groups."""

from enum import StrEnum
from functools import partial

from classicnets.layers import Conv, Dense, Dropout, Lrn, MaxPool, Network, Relu
from classicnets.settings import check_range

Init = StrEnum("Init", "he paper")


def alexnet(classes: int, init: Init = Init.he, dropout: float = 0.5) -> Network:
    check_range("model.dropout", dropout, 0, 0.99)
    std, bias = {"he": (None, 0.0), "paper": (0.01, 1.0)}[init]
    conv, dense = partial(Conv, std=std), partial(Dense, std=std)
    relu, norm, pool, drop = Relu(), Lrn(groups=2), MaxPool(3, 2), Dropout(dropout)
    return Network({
        "conv1": conv(96, 11, stride=4), "relu1": relu,
        "norm1": norm, "pool1": pool,
        "conv2": conv(256, 5, pad=2, groups=2, bias=bias), "relu2": relu,
        "norm2": norm, "pool2": pool,
        "conv3": conv(384, 3, pad=1), "relu3": relu,
        "conv4": conv(384, 3, pad=1, groups=2, bias=bias), "relu4": relu,
        "conv5": conv(256, 3, pad=1, groups=2, bias=bias), "relu5": relu,
        "pool5": pool,
        "fc6": dense(4096, bias=bias), "relu6": relu, "drop6": drop,
        "fc7": dense(4096, bias=bias), "relu7": relu, "drop7": drop,
        "fc8": Dense(classes, std=0.01),
    })  # fmt: skip
