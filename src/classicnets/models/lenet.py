"""LeNet-5's shape (LeCun, Bottou, Bengio and Haffner, 1998) in the form that courses teach."""

from enum import StrEnum

from classicnets.layers import AvgPool, Conv, Dense, MaxPool, Network, Relu, Sigmoid, Tanh

Activation = StrEnum("Activation", "relu tanh sigmoid")
Pooling = StrEnum("Pooling", "max average")


def lenet(
    classes: int, activation: Activation = Activation.relu, pooling: Pooling = Pooling.max
) -> Network:
    squash = {"relu": Relu, "tanh": Tanh, "sigmoid": Sigmoid}[activation]()
    pool = {"max": MaxPool, "average": AvgPool}[pooling](2, 2)
    return Network({
        "c1": Conv(6, 5, pad=2), "a1": squash, "s2": pool,
        "c3": Conv(16, 5), "a3": squash, "s4": pool,
        "c5": Conv(120, 5), "a5": squash,
        "f6": Dense(84), "a6": squash,
        "output": Dense(classes, std=0.1),
    })  # fmt: skip
