"""Train a network, and save it in a run folder."""

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from classicnets import api
from classicnets.commands.allocator import tune_allocator
from classicnets.config.compose import typed
from classicnets.errors import require
from classicnets.settings import Settings


def run(config: DictConfig) -> None:
    settings = typed(Settings, config)
    if HydraConfig.get().mode is RunMode.MULTIRUN:
        require(not settings.run_dir, "With -m, set hydra.sweep.dir instead of run_dir.")
        settings.run_dir = HydraConfig.get().runtime.output_dir
    tune_allocator()
    api.train(settings)
