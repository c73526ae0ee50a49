"""torchvision's AlexNet, after the one-GPU network of Krizhevsky's "One weird trick" (2014)."""

from classicnets.layers import Conv, Dense, Dropout, MaxPool, Network, Relu
from classicnets.settings import check_range


def alexnet_torchvision(classes: int, dropout: float = 0.5) -> Network:
    check_range("model.dropout", dropout, 0, 0.99)
    relu, pool, drop = Relu(), MaxPool(3, 2), Dropout(dropout, inverted=True)
    return Network({
        "conv1": Conv(64, 11, stride=4, pad=2), "relu1": relu, "pool1": pool,
        "conv2": Conv(192, 5, pad=2), "relu2": relu, "pool2": pool,
        "conv3": Conv(384, 3, pad=1), "relu3": relu,
        "conv4": Conv(256, 3, pad=1), "relu4": relu,
        "conv5": Conv(256, 3, pad=1), "relu5": relu, "pool5": pool,
        "drop5": drop, "fc6": Dense(4096), "relu6": relu,
        "drop6": drop, "fc7": Dense(4096), "relu7": relu,
        "fc8": Dense(classes, std=0.01),
    })  # fmt: skip
