"""PyTorch trains for ever, and logs every so many steps: steps.py WORK BATCH MODE EVERY DATA LOG"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.peers import networks

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
CORES = os.process_cpu_count()
Batches = Iterator[tuple[Tensor, Tensor]]


def from_torchvision(name: str) -> nn.Module:
    import torchvision

    return torchvision.models.get_model(name)


# The network, the crop's side, the margin around the image, and whether to mirror and to jitter.
WORK = {
    "alexnet": (networks.alexnet, 227, 0, True, True),
    "alexnet_torchvision": (lambda: from_torchvision("alexnet"), 224, 0, True, True),
    "vgg16": (lambda: from_torchvision("vgg16"), 224, 0, True, True),
    "vgg11": (networks.vgg11, 32, 4, True, False),
    "cifar_net": (networks.cifar_net, 24, 0, True, False),
    "lenet": (networks.lenet, 28, 2, False, False),
}


def from_memory(
    path: str, count: int, side: int, margin: int, mirror: bool, jitter: bool
) -> Batches:
    with np.load(path) as arrays:
        images, labels = (
            torch.from_numpy(arrays[key]).to(DEVICE) for key in ("x_train", "y_train")
        )
    images = functional.pad(images, (0, 0, *[margin] * 4))
    windows = images.unfold(1, side, 1).unfold(2, side, 1).permute(0, 1, 2, 4, 5, 3)
    while True:
        chosen = torch.randint(len(labels), (count,), device=DEVICE)
        top, left = torch.randint(windows.shape[1], (2, count), device=DEVICE)
        x = windows[chosen, top, left]
        if mirror:  # the batch is a random draw, so its first half is one too
            x[: count // 2] = x[: count // 2].flip(2)
        shift = 7.4 * torch.randn(count, 1, 1, 3, device=DEVICE) if jitter else 0
        yield x.float().add_(shift - 127.5).div_(74).permute(0, 3, 1, 2), labels[chosen]


def from_folder(path: str, count: int, side: int, *_: object) -> Batches:
    from torchvision import datasets, io
    from torchvision.transforms import v2

    crop = v2.Compose([v2.Resize(256), v2.RandomCrop(side), v2.RandomHorizontalFlip()])
    photos = datasets.ImageFolder(f"{path}/train", crop, loader=lambda p: io.decode_image(p, "RGB"))
    # One endless epoch, so that the workers never drain.
    order = torch.utils.data.RandomSampler(photos, replacement=True, num_samples=2**40)
    workers = {"num_workers": CORES, "pin_memory": DEVICE == "cuda"}
    for x, labels in torch.utils.data.DataLoader(photos, count, sampler=order, **workers):
        shift = 7.4 * torch.randn(count, 3, 1, 1, device=DEVICE)
        x, labels = (each.to(DEVICE, non_blocking=True) for each in (x, labels))
        yield x.float().add_(shift - 127.5).div_(74), labels


def main(work: str, batch_size: str, mode: str, every: str, data: str, log: str) -> None:
    torch.backends.cudnn.benchmark = True
    make, *augmentation = WORK[work]
    layout = torch.contiguous_format if mode == "eager" else torch.channels_last
    network = make().to(DEVICE, memory_format=layout)
    optimizer = torch.optim.SGD(network.parameters(), 0.001, 0.9, weight_decay=5e-4, fused=True)
    forward = torch.compile(network) if mode == "compiled" else network
    read = from_folder if Path(data).is_dir() else from_memory
    for step, (x, labels) in enumerate(read(data, int(batch_size), *augmentation), 1):
        optimizer.zero_grad()
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            loss = functional.cross_entropy(forward(x.contiguous(memory_format=layout)), labels)
        loss.backward()
        optimizer.step()
        if step % int(every) == 0:
            with open(log, "a") as file:
                print(loss.item(), file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
