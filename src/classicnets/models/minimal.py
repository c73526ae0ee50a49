"""A first convolutional network: one convolution, one pooling, one dense layer."""

from classicnets.layers import Conv, Dense, MaxPool, Network, Relu


def minimal(classes: int) -> Network:
    return Network({
        "conv": Conv(32, 3, pad=1, std=0.1, draw="truncated"), "relu": Relu(),
        "pool": MaxPool(3, 2, pad=(0, 1)),
        "output": Dense(classes, std=0.0),
    })  # fmt: skip
