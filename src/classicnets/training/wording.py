"""A job and its scores, in a few lines of text."""

from classicnets.layers.base import format_shape
from classicnets.training.evaluation import Scores
from classicnets.training.job import Job


def describe_job(job: Job) -> dict[str, str]:
    settings, optimizer = job.settings, job.settings.optimizer
    parameters = sum(row.parameters for row in job.rows)
    counts = ", ".join(f"{len(split):,} {name}" for name, split in job.dataset.splits.items())
    warmup = settings.schedule.warmup_steps
    return {
        "devices": f"{job.devices}, {job.compute.dtype}, {job.compute.ops.name} operations",
        "model": f"{settings.model['family']}, {parameters:,} parameters, "
        f"{format_shape(job.preprocessing.shape)} in, {len(job.class_names):,} classes out",
        "data": f"{job.dataset.name}: {counts}; {_describe_augmentation(job)}",
        "length": f"{job.steps:,} steps of {settings.train.batch_size} images "
        f"({job.epochs_after(job.steps):,.1f} epochs), seed {settings.seed}",
        "recipe": f"SGD at {optimizer.lr:g} ({settings.schedule.kind}"
        f"{f', warm-up {warmup}' if warmup else ''}), momentum {optimizer.momentum:g}, "
        f"weight decay {optimizer.weight_decay:g}",
    }


def describe_scores(scores: Scores) -> str:
    return (
        f"accuracy {scores.accuracy:.2%}, top-5 {scores.top5_accuracy:.2%}, "
        f"loss {scores.loss:.3f} on {scores.examples:,} images"
    )


def _describe_augmentation(job: Job) -> str:
    augment = job.settings.augment
    used = {
        "crops": augment.crop < 1 and not (augment.scale or augment.area),
        "scale jitter": augment.scale,
        "resized crops": augment.area,
        "distortions": augment.zoom or augment.squeeze or augment.shear,
        "shifts": augment.shift,
        "mirrors": augment.mirror,
        "PCA jitter": augment.pca,
    }
    return ", ".join(name for name, on in used.items() if on) or "no augmentation"
