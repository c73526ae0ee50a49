"""Feeding the compiled step from the host."""

import time
from collections.abc import Iterator
from functools import partial

import jax
import numpy as np

from classicnets.data.order import example_order
from classicnets.training.job import Job
from classicnets.training.step import State, initial_state, train_steps

# A dispatch costs about a millisecond, so cheap steps share one, up to these bounds.
DISPATCH_MULTIPLY_ADDS = 2**32
DISPATCH_BYTES = 2**24
DISPATCH_STEPS = 256


class Trainer:
    """Holds the state on the devices, and advances it."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.step = 0
        self.seconds = 0.0
        seed = np.uint32(job.settings.seed)
        self.state: State = job.devices.replicate(jax.jit(partial(initial_state, job))(seed))
        self._stack = steps_per_dispatch(job)
        self._train = job.devices.map(partial(train_steps, job), donate=True)
        # Compiling now keeps it out of the speed that we report.
        self._train.lower(self.state, self._batches(0, 1)).compile()

    def advance(self, stop: int) -> Iterator[dict[str, float]]:
        """Train up to step `stop`, and yield each step's metrics."""
        batches = self._batches(self.step, stop)
        while self.step < stop:
            started = time.perf_counter()
            count = min(self._stack, stop - self.step)
            self.state, log = self._train(self.state, batches)
            self.step += count
            if self.step < stop:
                batches = self._batches(self.step, stop)  # while the devices work
            log = jax.device_get(log)
            self.seconds += time.perf_counter() - started
            for number in range(count):
                yield {name: float(values[number]) for name, values in log.items()}

    def observe(self, validation_error: float) -> None:
        plateau = self.job.schedule.observe(self.state.plateau, self.step, validation_error)
        self.state = self.state._replace(plateau=self.job.devices.replicate(plateau))

    @property
    def images_per_second(self) -> float:
        return self.step * self.job.settings.train.batch_size / self.seconds

    def _batches(self, start: int, stop: int) -> tuple[np.ndarray, ...]:
        """A full stack of batches from step `start` on, and how many come before `stop`."""
        job, size = self.job, self.job.settings.train.batch_size
        span = start * size, (start + self._stack) * size
        order = example_order(len(job.dataset.train), job.settings.seed, *span)
        examples = job.dataset.train.take(job.devices.deal(order.reshape(-1, size), axis=1))
        count = np.full(len(job.devices), min(self._stack, stop - start), np.int32)
        return examples.images, examples.labels, count


def steps_per_dispatch(job: Job) -> int:
    size = job.settings.train.batch_size
    by_work = DISPATCH_MULTIPLY_ADDS // (size * sum(row.multiply_adds for row in job.rows))
    by_memory = DISPATCH_BYTES // (size * job.dataset.train.images[0].nbytes)
    return int(max(1, min(by_work, by_memory, DISPATCH_STEPS)))
