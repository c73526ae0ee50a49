"""The YAML files that users write: layer tables and experiments."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from classicnets.errors import UserError, require

MAX_BYTES = 2**20


@contextlib.contextmanager
def document(path: Path) -> Iterator[Any]:
    """Give the file's content as plain data. A mistake that is found in it names the file."""
    try:
        require(path.is_file(), "there is no such file")
        require(path.stat().st_size <= MAX_BYTES, "it is over 1 MiB, the limit")
        # Unlike PyYAML alone, OmegaConf reads 1e-4 as a number and refuses a name that comes twice.
        text = path.read_text("utf-8-sig")
        yield ":" in text and OmegaConf.to_container(OmegaConf.create(text))
    except (UserError, yaml.YAMLError, OmegaConfBaseException, UnicodeError) as error:
        raise UserError(f"{path}: {' '.join(str(error).split()).rstrip('.')}.") from None
