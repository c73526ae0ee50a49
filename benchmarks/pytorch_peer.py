"""The same networks, augmentation and update in PyTorch. The tests use them as an oracle too."""

from collections import OrderedDict
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


class TowerLrn(nn.Module):
    """The paper's LRN within each tower, with the window sums as a 1x1 convolution.

    In PyTorch this is faster than both `local_response_norm` and shifted slices.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = torch.arange(channels // 2)
        band = ((half[:, None] - half).abs() <= 2) * 1e-4
        self.register_buffer("band", torch.block_diag(band, band)[..., None, None])

    def forward(self, x: Tensor) -> Tensor:
        root = torch.rsqrt(2 + functional.conv2d(x * x, self.band))
        return x * root * root.sqrt()


def alexnet() -> nn.Sequential:
    relu, pool, drop = nn.ReLU(inplace=True), nn.MaxPool2d(3, 2), nn.Dropout()
    return nn.Sequential(OrderedDict(
        conv1=nn.Conv2d(3, 96, 11, 4), relu1=relu,
        norm1=TowerLrn(96), pool1=pool,
        conv2=nn.Conv2d(96, 256, 5, padding=2, groups=2), relu2=relu,
        norm2=TowerLrn(256), pool2=pool,
        conv3=nn.Conv2d(256, 384, 3, padding=1), relu3=relu,
        conv4=nn.Conv2d(384, 384, 3, padding=1, groups=2), relu4=relu,
        conv5=nn.Conv2d(384, 256, 3, padding=1, groups=2), relu5=relu, pool5=pool,
        flatten=nn.Flatten(),
        fc6=nn.Linear(9216, 4096), relu6=relu, drop6=drop,
        fc7=nn.Linear(4096, 4096), relu7=relu, drop7=drop,
        fc8=nn.Linear(4096, 1000),
    ))  # fmt: skip


def lenet() -> nn.Sequential:
    relu, pool = nn.ReLU(inplace=True), nn.MaxPool2d(2, 2)
    return nn.Sequential(OrderedDict(
        c1=nn.Conv2d(1, 6, 5, padding=2), a1=relu, s2=pool,
        c3=nn.Conv2d(6, 16, 5), a3=relu, s4=pool,
        c5=nn.Conv2d(16, 120, 5), a5=relu, flatten=nn.Flatten(),
        f6=nn.Linear(120, 84), a6=relu,
        output=nn.Linear(84, 10),
    ))  # fmt: skip


def vgg11(hidden: int = 512, side: int = 1, batch_norm: bool = False) -> nn.Sequential:
    """`side` is that of the last map."""
    table, inputs = OrderedDict(), 3
    for block, (width, depth) in enumerate([(64, 1), (128, 1), (256, 2), (512, 2), (512, 2)], 1):
        for name in (f"{block}_{number + 1}" for number in range(depth)):
            table[f"conv{name}"], inputs = nn.Conv2d(inputs, width, 3, padding=1), width
            if batch_norm:
                table[f"bn{name}"] = nn.BatchNorm2d(width)
            table[f"relu{name}"] = nn.ReLU(inplace=True)
        table[f"pool{block}"] = nn.MaxPool2d(2, 2)
    relu, drop = nn.ReLU(inplace=True), nn.Dropout()
    return nn.Sequential(table | OrderedDict(
        flatten=nn.Flatten(),
        fc6=nn.Linear(512 * side**2, hidden), relu6=relu, drop6=drop,
        fc7=nn.Linear(hidden, hidden), relu7=relu, drop7=drop,
        fc8=nn.Linear(hidden, 10),
    ))  # fmt: skip


NETWORKS = {"alexnet": alexnet, "lenet": lenet}


def augment_photos(images: Tensor, chosen: Tensor) -> Tensor:
    crops = []
    draws = torch.randint(30, (len(chosen), 3)).tolist()
    for index, (top, left, coin) in zip(chosen.tolist(), draws, strict=True):
        crop = images[index, top : top + 227, left : left + 227]
        crops.append(crop.flip(1) if coin % 2 else crop)
    jitter = torch.randn(len(chosen), 1, 1, 3) @ (7.4 * torch.eye(3))
    return torch.stack(crops).float().add_(jitter - 127.5).div_(74)


def augment_digits(images: Tensor, chosen: Tensor) -> Tensor:
    windows = functional.pad(images[chosen, ..., 0], (2, 2, 2, 2)).unfold(1, 28, 1).unfold(2, 28, 1)
    top, left = torch.randint(5, (2, len(chosen)))
    return windows[torch.arange(len(chosen)), top, left, ..., None].float().sub_(127.5).div_(74)


def training(
    model: str, images: np.ndarray, labels: np.ndarray, batch_size: int, mode: str
) -> Callable[[int], None]:
    """A function that takes a number of steps, in one of the benchmark's modes."""
    layout = torch.channels_last if "channels-last" in mode else torch.contiguous_format
    augment = augment_photos if model == "alexnet" else augment_digits
    network = NETWORKS[model]().to(memory_format=layout)
    optimizer = torch.optim.SGD(network.parameters(), 0.001, 0.9, weight_decay=5e-4, fused=True)
    forward = torch.compile(network) if "compiled" in mode else network
    pixels, targets = torch.from_numpy(images), torch.from_numpy(labels)

    def train(steps: int) -> None:
        for _ in range(steps):
            chosen = torch.randint(len(targets), (batch_size,))
            inputs = augment(pixels, chosen).permute(0, 3, 1, 2).contiguous(memory_format=layout)
            optimizer.zero_grad()
            functional.cross_entropy(forward(inputs), targets[chosen]).backward()
            optimizer.step()

    return train
