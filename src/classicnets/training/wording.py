"""A job and its scores, in a few lines of text."""

from classicnets.inference.protocols import Method
from classicnets.layers.base import format_shape
from classicnets.settings import OptimizerKind
from classicnets.training.history import Result
from classicnets.training.job import Job


def describe_job(job: Job, step: int) -> dict[str, str]:
    settings = job.settings
    parameters = sum(row.parameters for row in job.rows)
    counts = ", ".join(f"{len(split):,} {name}" for name, split in job.dataset.splits.items())
    changes = ", ".join(job.augmentation.changes) or "no augmentation"
    towers = ", as two towers" if job.layout.halved else ""
    lines = {
        "devices": f"{job.devices}{towers}, {job.compute.dtype}, {job.compute.ops.name} operations",
        "model": f"{settings.model['name']}, {parameters:,} parameters, "
        f"{format_shape(job.preprocessing.shape)} in, {len(job.class_names):,} classes out",
        "weights": _describe_start(job),
        "data": f"{job.dataset.name}: {counts}; {changes}",
        "length": f"{job.steps:,} steps, batch {settings.train.batch_size} "
        f"({job.epochs_after(job.steps):,.1f} epochs), seed {settings.seed}",
        "recipe": _describe_optimizer(job),
        "resumed": f"from step {step:,}" if step else "",
    }
    return {topic: line for topic, line in lines.items() if line}


def describe_result(result: Result) -> str:
    return f"{result.split} {result.describe(Method())}"


def _describe_start(job: Job) -> str:
    names = [row.name for row in job.rows if row.parameters]
    fresh = [name for name in names if job.start.given and name not in job.start.given]
    frozen = [name for name in names if name in job.start.frozen]
    if len(frozen) > 3 and frozen == names[: len(frozen)]:
        frozen = [f"{frozen[0]} to {frozen[-1]}"]
    parts = {"from": job.settings.weights, "new:": fresh, "frozen:": frozen}
    return "; ".join(f"{word} {', '.join(names)}" for word, names in parts.items() if names)


def _describe_optimizer(job: Job) -> str:
    optimizer, schedule = job.settings.optimizer, job.settings.schedule
    warmup = f", warm-up {schedule.warmup_steps}" if schedule.warmup_steps else ""
    name, detail = "SGD", f"momentum {optimizer.momentum:g}"
    if optimizer.kind is OptimizerKind.levenberg_marquardt:
        name, detail = "Levenberg-Marquardt", f"mu {optimizer.mu:g}"
    return (
        f"{name} at {optimizer.lr:g} ({schedule.kind}{warmup}), {detail}, "
        f"weight decay {optimizer.weight_decay:g}, {job.settings.train.loss} loss"
    )
