"""Published against measured: an experiment's tables, and what they say of its claim."""

import html
from collections.abc import Iterator
from dataclasses import dataclass

from classicnets.config.experiments import Arm, Effect, Experiment, Scale, built_in, open_experiment
from classicnets.settings import Protocol
from classicnets.studies.results import ArmResult, Results
from classicnets.studies.verdicts import compare
from classicnets.terminal import aligned, printable

Table = list[list[str]]


@dataclass(frozen=True)
class Findings:
    """With no `results`, the tables have the published figures alone."""

    experiment: Experiment
    results: Results | None

    @classmethod
    def ours(cls, name: str) -> Findings:
        """With the result that is kept beside the experiment, if there is one."""
        experiment = open_experiment(name)
        kept = experiment.path.with_suffix(".json")
        return cls(experiment, Results.read(kept) if kept.is_file() else None)

    @property
    def measure(self) -> str:
        if self.experiment.training_error is not None:
            return f"Epochs to {self.experiment.training_error:g}% training error"
        return f"{self.results.split.capitalize()} error, %" if self.results else "Error, %"

    @property
    def status(self) -> str:
        if not self.results:
            return "not run by us"
        experiment, arms, changes = self.experiment, self.results.arms, self.results.changes
        whole = all(n in arms and {*experiment.seeds} <= {*arms[n].seeds} for n in experiment.arms)
        remarks = {
            "scaled down": experiment.scale is Scale.reduced,
            "run only in part": not whole,
            f"with failed jobs ({'; '.join(self.results.failures)})": self.results.failures,
            f"changed by {' '.join(changes)}": changes,
        }
        return ", ".join(remark for remark, true in remarks.items() if true) or "run in full"

    @property
    def circumstances(self) -> str:
        if not (results := self.results):
            return f"Not run by us. It would take about {self.experiment.estimate}."
        commits = f", commit {' and '.join(c[:7] + c[40:] for c in results.commits)}"
        return (
            f"{self.status[0].upper()}{self.status[1:]}: {duration(results.seconds)} of "
            f"training on {' or '.join(results.hardware)} (JAX {' and '.join(results.jax)}"
            f"{commits * bool(results.commits)}). Scored on {results.examples:,} "
            f"{results.split} images."
        )

    def tables(self) -> Iterator[Table]:
        measured = self.results.arms if self.results else {}
        arms = {n: arm for n, arm in self.experiment.arms.items() if n in measured or not measured}
        effects = [e for e in self.experiment.effects if {e.better, e.than} <= arms.keys()]
        for rows in (
            [self._arm_row(name, arm, measured.get(name)) for name, arm in arms.items()],
            [self._effect_row(effect, measured) for effect in effects],
        ):
            if headings := [*dict.fromkeys(k for row in rows for k in row)]:
                filled = [k for k in headings if any(row.get(k) for row in rows)]
                yield [filled, *([row.get(k) or "-" for k in filled] for row in rows)]

    def markdown(self) -> str:
        experiment = self.experiment
        texts = self._claim, experiment.method
        parts = [
            *map(_escaped, texts),
            *map(_markdown, self.tables()),
            _escaped(self.circumstances),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def page(self) -> str:
        return f"# {_escaped(self.experiment.title)}\n\n{self.markdown()}"

    def __str__(self) -> str:
        tables = ("\n".join(aligned(table)) for table in self.tables())
        heading = f"{self.experiment.title}\n{self._claim}"
        return printable("\n\n".join([heading, *tables, self.circumstances]))

    @property
    def _claim(self) -> str:
        return f"{self.experiment.claim} Source: {self.experiment.source}."

    def _arm_row(self, name: str, arm: Arm, result: ArmResult | None) -> dict[str, str]:
        published = (f"{x:g}" for x in (arm.published, arm.published_top5) if x is not None)
        row = {"Arm": name, "Published": " / ".join(published)}
        row["Scored"] = "" if arm.protocol is Protocol.centre else arm.protocol.replace("_", " ")
        if not result:
            return row
        row[self.measure] = _spread(result)
        row["Top-5"] = f"{result.top5_error:.2f}" * (arm.published_top5 is not None)
        row["Goal"] = ""
        if arm.goal is not None and not result.failed:
            met = result.mean is not None and round(result.mean, 6) <= arm.goal
            row["Goal"] = f"{arm.goal:g}: {'met' if met else 'missed'}"
        row["Last epoch's training error"] = f"{result.training_error:.2f}"
        row["Seeds"] = str(len(result.seeds)) + ", together" * arm.ensemble
        row["Failed"] = str(result.failed or "")
        if self.experiment.costs:
            row["Parameters"] = f"{result.parameters:,}"
            row["Multiply-adds"] = f"{result.multiply_adds / 1e6:,.1f} M"
            row["Images/s"] = f"{result.images_per_second:,.0f}"
        return row

    def _effect_row(self, effect: Effect, measured: dict[str, ArmResult]) -> dict[str, str]:
        as_ratio = self.experiment.training_error is not None
        published = "no figure" if effect.published is None else f"{effect.published:g}"
        row = {"Claim": f"{effect.better} beats {effect.than}"}
        row["Published, " + ("times as fast" if as_ratio else "points")] = published
        if measured:
            better, other = measured[effect.better], measured[effect.than]
            row["Measured"], row["Verdict"] = compare(better, other, as_ratio)
        return row


def catalogue() -> str:
    """The built-in experiments and their cost."""
    rows = [["experiment", "data", "runs", "cost", "status"]]
    for findings in map(Findings.ours, built_in()):
        experiment, results = findings.experiment, findings.results
        recipes = {tuple(experiment.overrides(arm)) for arm in experiment.arms}
        cost = experiment.estimate
        if results and not cost:
            cost = f"{duration(results.seconds)} on {results.hardware[0].partition(' of ')[0]}"
        runs = str(len(recipes) * len(experiment.seeds))
        rows.append([experiment.name, experiment.recipe["data"], runs, cost, findings.status])
    return "\n".join(aligned(rows))


def duration(seconds: float) -> str:
    if seconds >= 2 * 3600:
        return f"{seconds / 3600:,.1f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds >= 120 else f"{seconds:.0f} seconds"


def _spread(result: ArmResult) -> str:
    if result.mean is None:
        return f"not reached in {result.values.count(None)} of {len(result.values)}"
    return f"{result.mean:.2f}" + ("" if result.deviation is None else f" ± {result.deviation:.2f}")


def _markdown(table: Table) -> str:
    headings, *rows = (f"| {' | '.join(map(_escaped, row))} |" for row in table)
    return "\n".join([headings, "|---" * len(table[0]) + "|", *rows])


def _escaped(text: str) -> str:
    """So that no tag, link or picture in a user's words comes to life."""
    return html.escape(printable(text), quote=False).replace("](", "]&#40;").replace("]:", "]&#58;")
