"""The network that the settings ask for: a family's, a table's, the user's own, or the weights'."""

import dataclasses
import importlib
import inspect
import os
import pkgutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import flax.linen as nn

from classicnets import models
from classicnets.classifier import Classifier, Ensemble, Predictor
from classicnets.config.compose import typed
from classicnets.config.documents import document
from classicnets.data.loading import decoding_of
from classicnets.data.photos.decoding import Decoding
from classicnets.data.sources import count_classes
from classicnets.errors import UserError, require, unknown
from classicnets.interop.opening import open_weights
from classicnets.layers import Dense, Network
from classicnets.layers.base import format_shape
from classicnets.layers.network import Row
from classicnets.layers.table import from_table
from classicnets.settings import DataSettings, ModelSettings, Settings
from classicnets.training.transfer import with_classes

COMMON_KEYS = {field.name for field in dataclasses.fields(ModelSettings)}
ONE_SET = "Only evaluate and predict take several weights."
Modules = Mapping[str, nn.Module]


@dataclass(frozen=True, eq=False)
class Blueprint:
    """A model whose class count is still open. `modules` are the user's own, given in Python."""

    settings: Settings
    model: ModelSettings
    source: Classifier | None
    modules: Modules = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings, modules: Modules | None = None) -> Blueprint:
        require(len(settings.weights) < 2, ONE_SET)
        values = {key: value for key, value in settings.model.items() if key in COMMON_KEYS}
        source = open_members(settings, modules)[0] if settings.weights else None
        if values["family"] == "pretrained":
            if not source:
                raise UserError("model=pretrained needs weights.")
            size, _, channels = source.preprocessing.shape
            values |= {"size": values["size"] or size, "channels": channels}
        return cls(settings, typed(ModelSettings, values, "model."), source, modules or {})

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.model.size, self.model.size, self.model.channels

    @property
    def data(self) -> DataSettings:
        """With the decoding of any weights."""
        decoding = dataclasses.asdict(self.source.preprocessing.decoding) if self.source else {}
        return dataclasses.replace(self.settings.data, **decoding)

    def network(self, classes: int) -> Network:
        """With `classes` outputs, unless `model.classes` is set."""
        classes, family = self.model.classes or classes, self.model.family
        options = {k: v for k, v in self.settings.model.items() if k not in COMMON_KEYS}
        if family == "pretrained" and self.source:
            network = with_classes(self.source.network, classes)
        elif family == "custom":
            network = self._custom(options["table"], classes)
        else:
            function = _family(family)
            if "size" in inspect.signature(function).parameters:
                options["size"] = self.model.size
            network = function(classes, **vars(typed(_schema(function), options, "model.")))
        known = {*network.layers, *(self.source.network.layers if self.source else ())}
        for name in {*self.settings.modules, *self.modules} - known:
            raise UserError(f"A module is given for the layer {name}, which the model lacks.")
        network.check(self.shape)
        *_, (name, _, _, output) = network.walk(self.shape)
        only_modules = family == "custom" and not options["table"]
        if only_modules and output != (classes,) and "output" not in network.layers:
            return Network({**network.layers, "output": Dense(classes, std=0.01)})
        remedy = "End the table with {type: Dense, features: classes}."
        if family == "pretrained":
            remedy = (
                "To give the weights another head, add model.table with their layers and yours."
            )
        require(
            output == (classes,),
            f"The last layer, {name}, gives {format_shape(output)} values for {classes:,} classes. "
            + remedy,
        )
        return network

    def rows(self) -> list[Row]:
        """With the classes of the settings, of any weights, or else of the data."""
        own = self.source and len(self.source.class_names)
        classes = self.model.classes or own or count_classes(self.settings.data)
        return self.network(classes).rows(self.shape)

    def _custom(self, table: str | None, classes: int) -> Network:
        modules = import_modules(self.settings.modules) | dict(self.modules)
        require(
            table or modules,
            "model=custom needs model.table=FILE.yaml, or modules.NAME=package.Class.",
        )
        if not table:
            return Network(modules)
        with document(Path(table).expanduser()) as content:
            return from_table(_rows(content, classes), modules)


def open_members(settings: Settings, modules: Modules | None = None) -> list[Classifier]:
    supplied = import_modules(settings.modules) | dict(modules or {})
    # The weights' own decoding serves, but for what the data's settings change.
    changes = dict(vars(decoding_of(settings.data)).items() - vars(Decoding()).items())
    members = []
    for weights in settings.weights:
        steps = (member := open_weights(weights, supplied)).preprocessing
        steps = dataclasses.replace(steps, decoding=dataclasses.replace(steps.decoding, **changes))
        members.append(dataclasses.replace(member, preprocessing=steps))
    return members


def open_predictor(settings: Settings, modules: Modules | None = None) -> Predictor:
    require(settings.weights, "Set weights to a run folder, a weights file or a hub name.")
    model = settings.model
    require(
        model["family"] == "pretrained" and not (model["size"] or model["classes"]),
        "The weights bring their own model. Leave its settings out.",
    )
    first, *others = open_members(settings, modules)
    return Ensemble([first, *others]) if others else first


def open_classifier(settings: Settings, modules: Modules | None = None) -> Classifier:
    require(len(settings.weights) < 2, ONE_SET)
    return cast(Classifier, open_predictor(settings, modules))


def import_modules(paths: Mapping[str, str]) -> dict[str, nn.Module]:
    """Only the user's own settings can name code; no file does."""
    if paths and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    modules = {}
    for name, path in paths.items():
        try:
            found = pkgutil.resolve_name(path)
            modules[name] = found if isinstance(found, nn.Module) else found()
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise UserError(f"Cannot make modules.{name} from {path}: {error}.") from None
        require(isinstance(modules[name], nn.Module), f"{path} is not a Flax Linen module.")
    return modules


def _rows(table: Any, classes: int) -> list[dict[str, Any]]:
    require(
        isinstance(table, dict) and table, "write a line a layer, as in conv1: {type: Conv, ...}"
    )
    rows = []
    for name, row in table.items():
        row = {"type": row} if isinstance(row, str) else row
        require(isinstance(row, dict) and "type" in row, f"layer {name} needs a type")
        if row.get("features") == "classes":
            row["features"] = classes
        rows.append(row | {"name": name})
    return rows


def _family(name: str) -> Callable[..., Network]:
    families = [module.name for module in pkgutil.iter_modules(models.__path__)]
    require(name in families, unknown("model.family", name, families))
    return getattr(importlib.import_module(f"{models.__name__}.{name}"), name)


def _schema(family: Callable[..., Network]) -> type[Any]:
    """A family's options are the typed arguments of its function, after the class count."""
    _, *options = inspect.signature(family).parameters.values()
    fields = [(option.name, option.annotation, option.default) for option in options]
    return dataclasses.make_dataclass(family.__name__, fields)
