"""Print a network's layers, with their shapes, parameters and multiply-adds."""

from omegaconf import DictConfig

from classicnets import api
from classicnets.config.compose import typed
from classicnets.settings import Settings


def run(config: DictConfig) -> None:
    print(api.summary(typed(Settings, config)))
