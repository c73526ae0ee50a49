"""The four-layer CIFAR-10 network of the AlexNet paper, as cuda-convnet has it."""

from enum import StrEnum

from classicnets.layers import Conv, Dense, Layer, Local, Lrn, MaxPool, Network, Relu, Tanh

Activation = StrEnum("Activation", "relu tanh")
Init = StrEnum("Init", "he paper")


def cifar_net(
    classes: int,
    init: Init = Init.he,
    activation: Activation = Activation.relu,
    lrn: bool = True,
    overlap: bool = True,
) -> Network:
    stds = (1e-4, 0.01, 0.04) if init is Init.paper else (None, None, None)
    squash = Relu() if activation is Activation.relu else Tanh()
    norm = Lrn(5, k=1.0, alpha=1e-3 / 5)
    pool = MaxPool(3, 2, pad=(0, 1)) if overlap else MaxPool(2, 2)  # sizes round up
    table: dict[str, Layer] = {
        "conv1": Conv(64, 5, pad=2, std=stds[0]), "relu1": squash, "norm1": norm, "pool1": pool,
        "conv2": Conv(64, 5, pad=2, std=stds[1]), "relu2": squash, "norm2": norm, "pool2": pool,
        "local3": Local(32, 3, pad=1, std=stds[2]), "relu3": squash,
        "local4": Local(32, 3, pad=1, std=stds[2]), "relu4": squash,
        "fc": Dense(classes, std=0.01),
    }  # fmt: skip
    return Network({name: layer for name, layer in table.items() if lrn or layer is not norm})
