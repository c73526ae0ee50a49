"""Train a network, or go on with the run in run_dir. With -m, run a sweep."""

from omegaconf import DictConfig

from classicnets import api
from classicnets.commands.process import prepare_process
from classicnets.config.compose import typed
from classicnets.settings import Settings


def run(config: DictConfig) -> None:
    settings = typed(Settings, config)
    prepare_process()
    api.train(settings)
