"""What the loop remembers beside the state on the devices, and how a run ended."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from classicnets.inference.scoring import Scores


@dataclass
class History:
    """`validated` and `best_step` are steps, and `since_best` counts validations."""

    step: int = 0
    seconds: float = 0.0
    seconds_waiting: float = 0.0
    log_bytes: int = 0
    unlogged: list[dict[str, float]] = field(default_factory=list)
    validated: int = 0
    validation: Scores | None = None
    best_step: int = 0
    best: Scores | None = None
    since_best: int = 0

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        scores = {key: Scores(**stored[key]) for key in ("validation", "best") if stored.get(key)}
        return cls(**{**stored, **scores})

    def observe(self, scores: Scores) -> bool:
        """Take in a validation, and say whether it is the best. The loss settles a tie."""
        best, self.validation = self.best, scores
        self.since_best += 1
        if best is None or (scores.accuracy, -scores.loss) > (best.accuracy, -best.loss):
            self.best_step, self.best, self.since_best = self.step, scores, 0
        return self.since_best == 0


@dataclass(frozen=True)
class Result(Scores):
    """The scores on `split` of the weights from `weights_step`, and how the run went."""

    split: str
    protocol: str
    steps: int
    weights_step: int
    stopped_early: bool
    resumed_from: int
    images_per_second: float
    waiting_for_data: float
    skipped_images: int
    validation: Scores | None
    run_dir: Path

    @classmethod
    def of(cls, stored: Mapping[str, Any], run_dir: Path) -> Self:
        validation = stored["validation"] and Scores(**stored["validation"])
        return cls(**{**stored, "validation": validation}, run_dir=run_dir)

    def stored(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "run_dir"}
