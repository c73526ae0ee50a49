"""The names of ImageNet's classes."""

import functools
from pathlib import Path


@functools.cache
def imagenet_names() -> dict[str, str]:
    """By WordNet id, in the order of a pretrained network's outputs."""
    _, *lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)
