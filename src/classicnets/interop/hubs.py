"""Downloading pretrained weights from their makers."""

import contextlib
import logging
from pathlib import Path

from classicnets.data.sources.download import Published, fetch
from classicnets.errors import UserError, require, unknown
from classicnets.interop.pytorch import require_pytorch
from classicnets.storage import cache_folder

TORCHVISION_URL = "https://download.pytorch.org/models"
# As torchvision lists them. A name ends in the start of the file's SHA-256.
TORCHVISION_FILES = {
    "alexnet": "alexnet-owt-7be5be79",
    "vgg11": "vgg11-8a719046", "vgg11_bn": "vgg11_bn-6002323d",
    "vgg13": "vgg13-19584684", "vgg13_bn": "vgg13_bn-abd245e5",
    "vgg16": "vgg16-397923af", "vgg16_bn": "vgg16_bn-6c64b313",
    "vgg19": "vgg19-dcbb9e9d", "vgg19_bn": "vgg19_bn-c79401a0",
}  # fmt: skip
HUB_FILES = ("model.safetensors", "pytorch_model.bin")


def download(name: str) -> Path:
    hub, _, model = name.partition("://")
    require(
        hub in ("torchvision", "hf"),
        f"There is no hub '{hub}'. Write torchvision://NAME or hf://OWNER/NAME, or a path.",
    )
    return _torchvision(model) if hub == "torchvision" else _hugging_face(model)


def _torchvision(model: str) -> Path:
    require(model in TORCHVISION_FILES, unknown("torchvision model", model, TORCHVISION_FILES))
    require_pytorch()
    stem = TORCHVISION_FILES[model]
    file = Published(f"{TORCHVISION_URL}/{stem}.pth", stem.rpartition("-")[2])
    return fetch(file, cache_folder("weights"), "If you have the file, set weights to its path.")


def _hugging_face(model: str) -> Path:
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    owner, name, file = [*model.split("/", 2), "", ""][:3]
    require(owner and name, "Write hf://OWNER/NAME, or hf://OWNER/NAME/FILE.")
    repository, files = f"{owner}/{name}", [file] if file else [*HUB_FILES, "weights.safetensors"]
    # What has been downloaded is used as it is, with no network.
    for each in files:
        if isinstance(path := try_to_load_from_cache(repository, each), str):
            return Path(path)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        for each in ["config.json", *files]:
            with contextlib.suppress(errors.RemoteEntryNotFoundError):
                path = hf_hub_download(repository, each)
                if each in files:
                    return Path(path)
    except Exception as error:  # the hub's errors and those of its HTTP library share no base
        raise UserError(
            f"Cannot download hf://{model}: {str(error).partition(chr(10))[0]}"
        ) from None
    raise UserError(f"hf://{repository} has no {' or '.join(files)}.")
