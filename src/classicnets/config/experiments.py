"""An experiment's file: a claim, its published figures, and the arms that test it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Any

from classicnets.config.compose import typed
from classicnets.config.documents import document
from classicnets.config.overrides import by_key, layered, quote, section, to_overrides
from classicnets.errors import require, unknown
from classicnets.runs.recipe import dotted
from classicnets.settings import Protocol, check_range

Scale = StrEnum("Scale", "full reduced")
FigureView = StrEnum("FigureView", "filters predictions neighbours")

# Not `modules` or `hydra`, which can name code, nor what names a host or a place to write.
SECTIONS = ("model", "data", "augment", "optimizer", "schedule", "train", "precision")
ARM_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")


@dataclass
class Arm:
    """`published` and `goal` are in the experiment's measure. An `ensemble` joins the seeds."""

    settings: dict[str, Any] = field(default_factory=dict)
    protocol: Protocol = Protocol.centre
    ensemble: bool = False
    published: float | None = None
    published_top5: float | None = None
    goal: float | None = None


@dataclass
class Effect:
    """The claim that one arm is `better` `than` another: by so many points, or so many times."""

    better: str
    than: str
    published: float | None = None


@dataclass
class Experiment:
    """It measures the error in percent; or, given `training_error`, the epochs to reach that."""

    title: str
    claim: str
    source: str
    recipe: dict[str, Any]
    arms: dict[str, Arm]
    effects: list[Effect] = field(default_factory=list)
    seeds: list[int] = field(default_factory=lambda: [0, 1, 2])
    scale: Scale = Scale.full
    method: str = ""
    estimate: str = ""
    training_error: float | None = None
    costs: bool = False
    views: list[FigureView] = field(default_factory=list)
    path: Path = Path()

    def __post_init__(self) -> None:
        require(self.arms, "arms needs at least one arm")
        require(0 < len(self.seeds) == len(set(self.seeds)), "seeds must list some, each once")
        check_range("training_error, in percent,", self.training_error, 0, 100)
        for name, arm in self.arms.items():
            require(
                ARM_NAME.fullmatch(name),
                f"name the arm '{name}' with up to 40 letters, digits, dots, - and _",
            )
            require(
                self.training_error is None or not arm.ensemble,
                "an ensemble has no training error",
            )
            for key in dotted(self.recipe) | dotted(arm.settings):
                require(section(key) in SECTIONS, unknown("group", section(key), SECTIONS))
                require("=" not in key and "@" not in key, f"{key} is not a setting's name")
                require(key != "model.name", "choose the model as in model: lenet")
        for effect in self.effects:
            for name in (effect.better, effect.than):
                require(name in self.arms, unknown("arm", name, self.arms))

    @property
    def name(self) -> str:
        return self.path.stem

    def overrides(self, arm: str | None) -> list[str]:
        """The recipe's, under those of any `arm`."""
        require(arm is None or arm in self.arms, unknown("arm", arm or "", self.arms))
        own = self.arms[arm].settings if arm else {}
        return layered([*to_overrides(self.recipe)], [*to_overrides(own)])

    def with_changes(self, arm: str | None, changes: Sequence[str]) -> list[str]:
        """Those under the user's, with a layer table's path taken from the experiment's folder."""
        own = self.overrides(arm)
        if table := by_key(own).get("model.table"):
            path = (self.path.parent / Path(table).expanduser()).resolve()
            own = layered(own, [f"model.table={quote(str(path))}"])
        return layered(own, changes)


def built_in() -> dict[str, Path]:
    folder = Path(str(files("classicnets.experiments")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def open_experiment(name: str) -> Experiment:
    """One of ours by its name, or the user's by its path."""
    path = Path(name).expanduser().absolute()
    if path.suffix.lower() not in (".yaml", ".yml"):
        require("," not in name, "Name one experiment at a time.")
        require(name in built_in(), unknown("experiment", name, built_in()))
        path = built_in()[name]
    with document(path) as content:
        _check_outline(content)
        # An arm may be just a name, and its name a number.
        arms = {str(name): arm or {} for name, arm in content["arms"].items()}
        return typed(Experiment, content | {"arms": arms, "path": path})


def _check_outline(content: Any) -> None:
    """OmegaConf's messages about these mistakes name no key."""
    require(isinstance(content, dict), "an experiment has keys such as claim, recipe and arms")
    require("${" not in str(content), "an experiment cannot have ${...} in it")
    for key in ("title", "claim", "source"):
        require(key in content, f"it needs a {key}")
    for key in ("recipe", "arms"):
        require(isinstance(content.get(key), dict), f"{key} needs lines such as name: value")
    for key in ("effects", "seeds", "views"):
        require(isinstance(content.get(key, []), list), f"{key} must be a list, as in [a, b]")
    for name, arm in content["arms"].items():
        require(not isinstance(name, bool), "quote an arm's name such as on, off, yes or no")
        require(
            isinstance(arm := arm or {}, dict)
            and isinstance(arm.get("settings", {}), dict)
            and not any(section(str(key)) in SECTIONS for key in arm),
            f"write the arm as {name}: {{settings: {{key: value}}}}",
        )


def with_experiment(overrides: list[str]) -> list[str]:
    """`experiment=NAME`, and any `arm=NAME`, give way to the settings that they stand for."""
    values = by_key(overrides)
    if "experiment" not in values:
        require("arm" not in values, "arm needs an experiment.")
        return overrides
    others = [each for each in overrides if section(each) not in ("experiment", "arm")]
    arm = values.get("arm")
    require("," not in (arm or ""), "train takes one arm. classicnets reproduce runs several.")
    return open_experiment(values["experiment"]).with_changes(arm, others)
