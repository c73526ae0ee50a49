"""Score weights on labelled images, overall and class by class."""

from omegaconf import DictConfig

from classicnets import api
from classicnets.commands.process import prepare_process
from classicnets.config.compose import typed
from classicnets.settings import Settings


def run(config: DictConfig) -> None:
    settings = typed(Settings, config)
    prepare_process()
    print(api.evaluate(settings))
