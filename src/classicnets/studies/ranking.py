"""A sweep's settings in the order of their validation accuracy, over seeds."""

import csv
import io
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from classicnets.storage import write_text
from classicnets.studies.jobs import JobRecord, Sweep
from classicnets.terminal import aligned, printable, spreadsheet_text

TABLE_FILE = "sweep.csv"


@dataclass(frozen=True)
class Arm:
    """The jobs that differ only in their seed. `values` are those that the sweep varies."""

    values: dict[str, str]
    jobs: list[JobRecord]

    @property
    def accuracies(self) -> list[float]:
        return [job.validation_accuracy for job in self.jobs if job.validation_accuracy is not None]

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.accuracies) if self.accuracies else None

    @property
    def deviation(self) -> float | None:
        return statistics.stdev(self.accuracies) if len(self.accuracies) > 1 else None

    @property
    def failed(self) -> list[JobRecord]:
        return [job for job in self.jobs if job.error]


@dataclass(frozen=True)
class Ranking:
    """The best arm comes first."""

    arms: list[Arm]
    path: Path

    @classmethod
    def of(cls, sweep: Sweep) -> Ranking:
        return cls.among(sweep.jobs(), sweep.path)

    @classmethod
    def among(cls, jobs: list[JobRecord], path: Path) -> Ranking:
        groups = defaultdict(list)
        keys = sorted({key for job in jobs for key in job.overrides} - {"seed"})
        varied = [key for key in keys if len({job.overrides.get(key) for job in jobs}) > 1]
        for job in jobs:
            groups[tuple(job.overrides.get(key, "") for key in varied)].append(job)
        arms = [Arm(dict(zip(varied, values, strict=True)), own) for values, own in groups.items()]
        return cls(sorted(arms, key=lambda arm: 1 if arm.mean is None else -arm.mean), path)

    @property
    def failed(self) -> list[JobRecord]:
        return [job for arm in self.arms for job in arm.failed]

    def save(self) -> None:
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        headings, *rows = self._rows(".6g", "")
        writer.writerow([*headings, "jobs", "errors"])
        for arm, row in zip(self.arms, rows, strict=True):
            names, errors = (job.name for job in arm.jobs), (str(job.error) for job in arm.failed)
            writer.writerow(map(spreadsheet_text, [*row, " ".join(names), " ".join(errors)]))
        write_text(self.path / TABLE_FILE, text.getvalue())

    def __str__(self) -> str:
        failures = (printable(f"{job.name} failed: {job.error}") for job in self.failed)
        saved = printable(f"Saved in {self.path / TABLE_FILE}")
        return "\n".join([*aligned(list(self._rows(".2%", "-"))), *failures, saved])

    def _rows(self, form: str, blank: str) -> Iterator[list[str]]:
        yield ["rank", *self.arms[0].values, "validation_accuracy", "deviation", "seeds", "failed"]
        for rank, arm in enumerate(self.arms, 1):
            scores = (blank if x is None else format(x, form) for x in (arm.mean, arm.deviation))
            counts = str(len(arm.jobs) - len(arm.failed)), str(len(arm.failed))
            yield [str(rank) if arm.accuracies else blank, *arm.values.values(), *scores, *counts]
