import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def torchvision_like(torch):
    """Builds torchvision's modules under its own names, since it cannot run beside a CPU build."""
    nn = torch.nn

    def block(inputs, width, kernel=3, stride=1, pad=1, batch_norm=False):
        norm = [nn.BatchNorm2d(width)] * batch_norm
        return [nn.Conv2d(inputs, width, kernel, stride, pad), *norm, nn.ReLU()]

    def build(name):
        relu, drop, pool = nn.ReLU(), nn.Dropout(), nn.MaxPool2d(3, 2)
        if name == "alexnet":
            features = [*block(3, 64, 11, 4, 2), pool, *block(64, 192, 5, 1, 2), pool]
            features += [*block(192, 384), *block(384, 256), *block(256, 256), pool]
            head = [drop, nn.Linear(9216, 4096), relu, drop, nn.Linear(4096, 4096), relu]
        else:
            features, inputs = [], 3
            depths = {"vgg11": (1, 1, 2, 2, 2), "vgg16": (2, 2, 3, 3, 3)}[name[:5]]
            for width, depth in zip((64, 128, 256, 512, 512), depths, strict=True):
                for _ in range(depth):
                    features += block(inputs, width, batch_norm=name.endswith("_bn"))
                    inputs = width
                features.append(nn.MaxPool2d(2, 2))
            head = [nn.Linear(25088, 4096), relu, drop, nn.Linear(4096, 4096), relu, drop]
        network = nn.Sequential()
        network.features, network.flatten = nn.Sequential(*features), nn.Flatten()
        network.classifier = nn.Sequential(*head, nn.Linear(4096, 1000))
        return network.eval().requires_grad_(False)

    return build


@pytest.fixture
def torchvisions_input(torch):
    """Its Resize(256), CenterCrop(224), ToTensor and Normalize, from an image file."""

    def read(path):
        with Image.open(path) as file:
            size = [int(256 * side / min(file.size)) for side in file.size]
            image = file.convert("RGB").resize(size, Image.Resampling.BILINEAR)
        left, top = (round((side - 224) / 2) for side in size)
        x = np.asarray(image)[top : top + 224, left : left + 224] / 255
        x = (x - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        return torch.from_numpy(x).float().permute(2, 0, 1)[None]

    return read
