"""Getting the training examples to the devices ahead of the steps that need them."""

import contextlib
from collections.abc import Generator
from functools import partial
from typing import Any

import numpy as np

from classicnets import allocator
from classicnets.data.dataset import Batch, Split
from classicnets.data.order import example_order
from classicnets.settings import Settings
from classicnets.training.job import Job

RESIDENT_BYTES = 2**29
RESIDENT_SHARE = 1 / 8  # of an accelerator's memory, if that is more
STACKS_AHEAD = 2

# A dispatch costs about a millisecond, so cheap steps share one, up to these bounds.
DISPATCH_MULTIPLY_ADDS = 2**32
DISPATCH_BYTES = 2**24
DISPATCH_STEPS = 256
# An untuned allocator faults the workspace in for each dispatch, so a few dear steps share one too.
UNTUNED_MULTIPLY_ADDS = 2**39
UNTUNED_BYTES = 2**27
UNTUNED_STEPS = 4


class Feed:
    """Stacks of `height` batches, dealt to the devices.

    A small set is `resident` on each device, and its stacks hold only the examples' numbers.
    """

    def __init__(self, job: Job) -> None:
        self.job, self.height = job, steps_per_dispatch(job)
        train = job.dataset.train
        self.resident: Batch | None = None
        room = max(RESIDENT_BYTES, RESIDENT_SHARE * job.devices.own_bytes)
        if len(train) * train.bytes_an_image <= room and not train.streams:
            self.resident = job.devices.replicate(train.batch(slice(None)))
        # Of plain values, since worker processes get a copy.
        self._numbers = partial(_numbers, len(train), job.settings, self.height)

    def stacks(self, start: int, stop: int) -> Generator[Any]:
        """Those for the steps from `start` to `stop`. The last is filled up with later batches."""
        starts, place = range(start, stop, self.height), self.job.devices.place
        deal = self.job.layout.deal
        if self.resident is not None:
            yield from (place(deal(self._numbers(step))) for step in starts)
            return
        import grain  # which takes a while

        train, processes = self.job.dataset.train, self.job.settings.data.processes
        numbers = grain.MapDataset.range(start, stop, self.height).map(self._numbers).map(deal)
        stacks = numbers.map(partial(Split.batch, train)).to_iter_dataset(grain.ReadOptions(0, 0))
        if train.streams and processes:
            stacks = stacks.mp_prefetch(grain.MultiprocessingOptions(processes))
        ahead = grain.experimental.ThreadPrefetchIterDataset(
            stacks.map(place), prefetch_buffer_size=STACKS_AHEAD
        )
        with contextlib.closing(iter(ahead)) as iterator:
            yield from iterator


def _numbers(examples: int, settings: Settings, height: int, step: int) -> np.ndarray:
    size, reshuffle = settings.train.batch_size, settings.train.reshuffle
    order = example_order(examples, settings.seed, step * size, (step + height) * size, reshuffle)
    return order.astype(np.int32).reshape(height, size)


def steps_per_dispatch(job: Job) -> int:
    size = job.settings.train.batch_size
    work = size * sum(row.multiply_adds for row in job.rows)
    memory = size * job.dataset.train.bytes_an_image
    steps = min(DISPATCH_MULTIPLY_ADDS // work, DISPATCH_BYTES // memory)
    if job.devices.is_one_cpu and not allocator.is_tuned():
        few = min(UNTUNED_MULTIPLY_ADDS // work, UNTUNED_BYTES // memory, UNTUNED_STEPS)
        steps = max(steps, few)
    return int(max(1, min(steps, DISPATCH_STEPS)))
