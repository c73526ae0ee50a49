"""The AlexNets and VGGs of torchvision and timm."""

import importlib.util
import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from classicnets.classifier import Classifier
from classicnets.data.imagenet_classes import imagenet_names
from classicnets.data.preprocessing import Preprocessing
from classicnets.data.sources.listing import some
from classicnets.errors import UserError, require
from classicnets.interop import old_pth
from classicnets.interop.layout import convert_params
from classicnets.layers import Network
from classicnets.models.alexnet_torchvision import alexnet_torchvision
from classicnets.models.vgg import Column, vgg

# How torchvision's weights were trained. timm's config.json has the same keys.
RECIPE = {
    "input_size": (3, 224, 224),
    "crop_pct": 0.875,
    "mean": (0.485, 0.456, 0.406),
    "std": (0.229, 0.224, 0.225),
}
COLUMNS = {8: Column.a, 10: Column.b, 13: Column.d, 16: Column.e}
PARTS = ("features", "pre_logits", "classifier", "head")
KEY = re.compile(rf"({'|'.join(PARTS)})\.(?:fc)?(\d*)\.(weight|bias|running_mean|running_var)")
ROLES = {"running_mean": "batch_stats/mean", "running_var": "batch_stats/variance", "bias": "bias"}


def require_pytorch() -> None:
    require(
        importlib.util.find_spec("torch"),
        "Reading a .pth file needs PyTorch: in classicnets' folder, pip install '.[torch]'.",
    )


def read_pickled(path: Path) -> dict[str, np.ndarray]:
    require_pytorch()
    import torch

    try:
        with path.open("rb") as file:
            if file.peek().startswith(b"PK"):
                state = _state_dict(torch.load(file, map_location="cpu", weights_only=True))
                return {k: v.detach().float().numpy() for k, v in state if torch.is_tensor(v)}
            state = _state_dict(old_pth.load(file))
            return {k: v.numpy() for k, v in state if isinstance(v, old_pth.Tensor)}
    except UserError:
        raise
    except Exception:  # a damaged file raises one of many kinds
        raise UserError(
            "it is damaged, or holds more than tensors and so could run code. Save the model's "
            "state_dict() instead"
        ) from None


def _state_dict(contents: Any) -> list[tuple[str, Any]]:
    for key in ("state_dict", "model_state_dict", "model"):  # as training scripts save it
        contents = contents.get(key, contents) if isinstance(contents, Mapping) else contents
    require(isinstance(contents, Mapping), "it is not a state_dict")
    return [(str(key), value) for key, value in contents.items()]


def from_state(state: Mapping[str, np.ndarray], path: Path) -> Classifier:
    modules = _modules(state)
    config_file = path.with_name("config.json")
    config = json.loads(config_file.read_text("utf-8")) if config_file.exists() else {}
    recipe: dict[str, Any] = RECIPE | config.get("pretrained_cfg", {})
    size = recipe["input_size"][-1]
    mean, scale = (tuple(255 * x for x in recipe[key]) for key in ("mean", "std"))
    preprocessing = Preprocessing(size, math.floor(size / recipe["crop_pct"]), mean, scale)
    classes = len(modules[-1]["kernel"])
    network = _network(modules, classes)
    names = list(network.param_shapes(preprocessing.shape))
    order = [name for name in network.layers if name in names]
    require(
        len(order) == len(modules),
        f"it has {len(modules)} layers with weights, where {', '.join(order)} should be",
    )
    params = convert_params(network, preprocessing.shape, dict(zip(order, modules, strict=True)))
    return Classifier(
        network, params, preprocessing, class_names(classes, config.get("label_names"))
    )


def class_names(classes: int, given: list[str] | None = None) -> tuple[str, ...]:
    if given and len(given) == classes:
        return tuple(map(str, given))
    return tuple(imagenet_names().values() if classes == 1000 else map(str, range(classes)))


def _modules(state: Mapping[str, np.ndarray]) -> list[dict[str, np.ndarray]]:
    """Each layer's arrays by our roles, in the order in which the layers run."""
    modules: dict[tuple[int, int], dict[str, np.ndarray]] = defaultdict(dict)
    strangers = []
    for key, array in state.items():
        # DataParallel and torch.compile add their own names.
        if match := KEY.fullmatch(re.sub(r"\b(module|_orig_mod)\.", "", key)):
            role = ROLES.get(match[3], "kernel" if array.ndim > 1 else "scale")
            modules[PARTS.index(match[1]), int(match[2] or 0)][role] = array
        elif not key.endswith("num_batches_tracked"):
            strangers.append(key)
    ordered = [modules[place] for place in sorted(modules)]
    require(
        not strangers and ordered and "kernel" in ordered[0] and "kernel" in ordered[-1],
        "classicnets did not write it, and it is no AlexNet or VGG of torchvision or timm: it has "
        f"{some(strangers or list(state)) or 'no arrays'}",
    )
    return ordered


def _network(modules: list[dict[str, np.ndarray]], classes: int) -> Network:
    if modules[0]["kernel"].shape[-1] == 11:
        return alexnet_torchvision(classes)
    convolutions = sum("kernel" in module for module in modules) - 3
    require(
        convolutions in COLUMNS,
        f"it has {convolutions + 3} convolutions and dense layers, and a VGG has 11, 13, 16 or 19",
    )
    return vgg(classes, COLUMNS[convolutions], any("scale" in module for module in modules))
