"""Without augmentation, frozen first layers give the same output every epoch. It is kept."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from jaxtyping import Array

from classicnets.data.augment import Augmentation
from classicnets.data.dataset import Batch, Split
from classicnets.layers import Dropout, Module, Network
from classicnets.layers.base import Shape
from classicnets.layers.network import Params
from classicnets.terminal import progress_bar
from classicnets.training.job import Job
from classicnets.training.layout import Layout
from classicnets.training.transfer import Start

MAX_BYTES = 2**32


@dataclass(frozen=True)
class Unchanged:
    """Stands in for the augmentation and the preprocessing, where the examples are activations."""

    shape: Shape

    @property
    def preprocessing(self) -> Unchanged:
        return self

    def __call__(self, x: Array, *_: object) -> Array:
        return x


def trunk_length(job: Job) -> int:
    """How many of the first layers are worth running once for all epochs."""
    if job.augmentation.changes or job.epochs_after(job.steps) <= 1 or job.devices.hosts > 1:
        return 0
    examples, length = sum(map(len, job.dataset.splits.values())), 0
    for count, row in enumerate(job.rows, 1):
        fixed = row.name in job.start.frozen and row.name in job.start.given
        if isinstance(row.layer, Dropout | Module) or (row.parameters and not fixed):
            break
        if 4 * examples * math.prod(row.output) <= MAX_BYTES:
            length = count
    return length if any(row.parameters for row in job.rows[:length]) else 0


def after_trunk(job: Job, length: int) -> Job:
    """The same run for the remaining layers, whose examples are the trunk's outputs."""
    trunk, head = job.network.split(length)
    layout, shape = Layout.data_parallel(job.devices, trunk), job.rows[length - 1].output
    train = job.settings.train
    size = math.ceil(train.batch_size / train.accumulate / layout.shares) * layout.shares

    def apply(params: Params, batch: Batch, _: Array) -> Array:
        return trunk.apply(params, job.preprocessing(batch.images, batch.extents), job.compute)

    mapped, params = job.devices.map(apply, None, 0), layout.spread(_own(trunk, job.start.given))

    def through_trunk(split: Split, advance: Callable[[float], None]) -> Split:
        outputs = np.empty((len(split), *shape), np.float32)
        for start in range(0, len(split), size):
            numbers = np.minimum(np.arange(start, start + size), len(split) - 1)
            dealt = mapped(params, split.batch(layout.deal(numbers)), np.int32(0))
            outputs[numbers] = np.asarray(dealt).reshape(size, *shape)
            advance(min(size, len(split) - start))
        return Split(outputs, split.labels)

    total, last = sum(map(len, job.dataset.splits.values())), job.rows[length - 1].name
    with progress_bar(f"Running {total:,} images up to {last}, once", total) as advance:
        splits: Any = {name: through_trunk(s, advance) for name, s in job.dataset.splits.items()}
    return replace(
        job,
        network=head,
        dataset=replace(job.dataset, **splits),
        augmentation=cast(Augmentation, Unchanged(shape)),
        start=Start(_own(head, job.start.given), job.start.frozen),
    )


def _own(network: Network, params: Params) -> Params:
    return {name: arrays for name, arrays in params.items() if name in network.layers}
