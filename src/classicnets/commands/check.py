"""Look a data set over: classes, sizes, damage, duplicates, colours, and examples."""

from omegaconf import DictConfig

from classicnets import api
from classicnets.config.compose import typed
from classicnets.errors import require
from classicnets.settings import Settings


def run(config: DictConfig) -> None:
    settings = typed(Settings, config)
    report = api.check(settings)
    print(report)
    require(
        settings.data.skip_damaged or not report.damaged,
        f"{len(report.damaged):,} image(s) cannot be read. Mend or remove them, or train with "
        "data.skip_damaged=true.",
    )
