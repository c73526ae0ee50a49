"""What Python users call. JAX is imported on first use, so that commands start quickly."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from classicnets.config.compose import compose
from classicnets.config.overrides import to_overrides
from classicnets.errors import require
from classicnets.settings import Settings

if TYPE_CHECKING:
    from classicnets.classifier import Classifier
    from classicnets.training.loop import Result

Choices = Settings | Mapping[str, object] | None


def train(settings: Choices = None, /, **named: object) -> "Result":
    """Train, with the command's settings: train({"optimizer.lr": 0.05}, model="lenet")."""
    resolved = _resolve(settings, named)

    from classicnets.config.build import build_job
    from classicnets.training.loop import run

    return run(build_job(resolved))


def summary(settings: Choices = None, /, **named: object) -> str:
    """The model's layers with their shapes and costs, as a table."""
    resolved = _resolve(settings, named)

    from classicnets.config.build import build_model
    from classicnets.inspection.summary import format_summary

    model, network = build_model(resolved, len(resolved.data.class_names))
    return format_summary(network.rows((model.size, model.size, model.channels)))


def load(weights: str | os.PathLike[str]) -> "Classifier":
    """Open a run folder or a weights file."""
    from classicnets.classifier import Classifier

    return Classifier.load(weights)


def _resolve(settings: Choices, named: Mapping[str, object]) -> Settings:
    if isinstance(settings, Settings):
        require(not named, "A Settings object is complete; it takes no further settings.")
        return settings
    require(
        settings is None or isinstance(settings, Mapping),
        f'Give settings by name, as in model="lenet", and not as {settings!r}.',
    )
    return compose(to_overrides({**(settings or {}), **named}))
