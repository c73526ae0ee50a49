"""Score weights on labelled images, overall and class by class."""

from omegaconf import DictConfig

from classicnets import api
from classicnets.commands.allocator import tune_allocator
from classicnets.config.compose import typed
from classicnets.settings import Settings


def run(config: DictConfig) -> None:
    settings = typed(Settings, config)
    tune_allocator()
    print(api.evaluate(settings))
