"""Hydra composes conf/ and the overrides; the result is checked against the typed schema."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any, cast

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from classicnets.config.mistakes import explained
from classicnets.settings import Settings

CONFIG_MODULE = "classicnets.conf"
CONFIG_NAME = "config"
HYDRA_VERSION = "1.3"


ConfigStore.instance().store("classicnets_schema", Settings)


def compose(overrides: Iterable[str]) -> Settings:
    with _own_hydra(), hydra.initialize_config_module(CONFIG_MODULE, version_base=HYDRA_VERSION):
        with explained():
            config = hydra.compose(CONFIG_NAME, list(overrides))
        return typed(Settings, config)


def typed[Schema](
    schema: type[Schema], values: DictConfig | dict[str, Any], prefix: str = ""
) -> Schema:
    """An instance of the dataclass `schema`, from values that lie under `prefix` in the config."""
    with explained(prefix):
        # As plain data, or keys that were added with `+` would get past the schema.
        plain = OmegaConf.to_container(values) if isinstance(values, DictConfig) else values
        return cast(Schema, OmegaConf.to_object(OmegaConf.merge(schema, plain)))


@contextlib.contextmanager
def _own_hydra() -> Iterator[None]:
    """Hydra is a singleton, which the caller's program may be using too."""
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        yield
    finally:
        GlobalHydra.instance().hydra = callers
