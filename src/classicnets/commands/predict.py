"""Name the likeliest classes of images."""

import sys

from omegaconf import DictConfig

from classicnets.commands.process import prepare_process
from classicnets.config.compose import typed
from classicnets.config.request import Request
from classicnets.errors import require
from classicnets.settings import Settings
from classicnets.storage import output_path
from classicnets.terminal import printable


def run(config: DictConfig) -> None:
    settings = Request.of("predict", typed(Settings, config), None, None, {}).settings
    require(settings.images, "Set images to a file, a folder or a pattern such as 'photos/*.jpg'.")
    path = output_path(settings.output, ".csv", ".jsonl", mark=r"index.*label.*probability")
    prepare_process()

    from classicnets.config.evaluation import build_scorers
    from classicnets.config.networks import open_predictor
    from classicnets.inference.tables import describe, write_predictions

    damaged = []

    def report(error: Exception) -> None:
        damaged.append(str(error))
        print(printable(f"Cannot read {error}."), file=sys.stderr)

    predictor = open_predictor(settings)
    predictions = predictor.stream(
        settings.images, settings.top, build_scorers(settings, predictor), report
    )
    if path:
        write_predictions(predictions, path, min(settings.top, len(predictor.class_names)))
        print(printable(f"Saved in {path}"))
    else:
        for prediction in predictions:
            print(describe(prediction))
    require(not damaged, f"{len(damaged):,} image(s) could not be read. The others are done.")
