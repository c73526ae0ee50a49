"""Where a chart's lines and ticks lie, as percentages.

The page draws the lines in SVG and the words in HTML, so that those stay legible at any width.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MOST_POINTS, MOST_DOTS = 300, 30


class Series(NamedTuple):
    """`colour` is a place in the page's palette, or None for grey."""

    label: str
    colour: int | None
    xs: Sequence[float]
    ys: Sequence[float]
    joined: bool = True


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: dict[float, str]
    logarithmic: bool = False

    @classmethod
    def covering(cls, values: Sequence[float], percent: bool = False) -> Axis:
        """From one round number to another, in about five steps."""
        low, high = min(values), max(values)
        rough = ((high - low) or abs(high) / 10 or 1) / 5
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * n for n in (1, 2, 5, 10) if unit * n >= rough * 0.999)
        last = math.ceil(high / step - 0.02)
        first = min(math.floor(low / step + 1e-6), last - 1) if high else 0
        ticks = [step * n for n in range(first, max(first + 1, last) + 1)]
        words = (f"{100 * x:.6g}%" if percent else f"{x:,.8g}" for x in ticks)
        return cls(ticks[0], ticks[-1], dict(zip(ticks, words, strict=True)))

    @classmethod
    def of_powers(cls, values: Sequence[float]) -> Axis:
        first, last = math.floor(math.log10(min(values))), math.ceil(math.log10(max(values)))
        powers = [10.0**n for n in range(first, max(first + 1, last) + 1)]
        ticks = {x: f"{x:g}" for x in powers[:: math.ceil(len(powers) / 6)]}
        return cls(powers[0], powers[-1], ticks, logarithmic=True)

    @classmethod
    def suited_to(cls, values: Sequence[float]) -> Axis:
        spread = min(values) > 0 and max(values) >= 50 * min(values)
        return cls.of_powers(values) if spread else cls.covering(values)

    @classmethod
    def of_names(cls, names: Sequence[str]) -> Axis:
        return cls(-0.5, len(names) - 0.5, dict(enumerate(names)))

    def place(self, value: float) -> float:
        low, high, x = (
            math.log(v) if self.logarithmic else v for v in (self.low, self.high, value)
        )
        return round(100 * (x - low) / (high - low), 2)


@dataclass(frozen=True)
class Chart:
    title: str
    across: str
    x: Axis
    y: Axis
    series: Sequence[Series]

    @classmethod
    def of_curves(cls, title: str, key: str, series: Sequence[Series]) -> Chart | None:
        """A logged `key` against the epoch. None if there is nothing to draw."""
        if not (series := [_thinned(each) for each in series if len(each.xs)]):
            return None
        ys = [y for each in series for y in each.ys]
        x = Axis.covering([0, *(each.xs[-1] for each in series)])
        y = Axis.suited_to(ys) if key == "loss" else Axis.covering(ys, percent=key == "accuracy")
        return cls(title, "epoch", x, y, series)

    def points(self, series: Series) -> list[tuple[float, float]]:
        pairs = zip(series.xs, series.ys, strict=True)
        return [(self.x.place(x), round(100 - self.y.place(y), 2)) for x, y in pairs]

    def dots(self, series: Series) -> list[tuple[float, float]]:
        return self.points(series) if len(series.xs) <= MOST_DOTS or not series.joined else []

    @property
    def legend(self) -> dict[str, int | None]:
        ordered = sorted(self.series, key=lambda each: (each.colour is None, each.colour or 0))
        return {each.label: each.colour for each in ordered if each.label}


def _thinned(series: Series) -> Series:
    """A long curve becomes the means of its stretches."""
    parts = np.array_split(np.transpose([series.xs, series.ys]), min(len(series.xs), MOST_POINTS))
    xs, ys = np.transpose([part.mean(axis=0) for part in parts]).tolist()
    return series._replace(xs=xs, ys=ys)
