"""Driving the compiled step from the host."""

import contextlib
import math
import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

import jax
import numpy as np

from classicnets.data.dataset import Batch
from classicnets.layers.network import Params
from classicnets.settings import OptimizerKind
from classicnets.training.curvature import curvature
from classicnets.training.feed import Feed
from classicnets.training.job import Job
from classicnets.training.optimizers import Curvature
from classicnets.training.step import Metrics, State, initial_state, train_steps


class Trainer:
    """Holds the state on the devices, and advances it."""

    def __init__(self, job: Job, state: State | None = None) -> None:
        state = state or initial_state(job)
        self.job, self.step = job, int(state.step)
        self.seconds = self.seconds_waiting = 0.0
        self.state: State = job.layout.spread(state)
        self._feed = Feed(job)
        axes = job.layout.axes(self.state)
        self._train = job.devices.map(partial(train_steps, job), axes, (axes, None), donate=True)
        self._curvature = jax.jit(partial(_curvature, job))
        # Compiling now keeps it out of the speed that we report.
        (stack,) = self._feed.stacks(0, 1)
        self._train.lower(*self._arguments(stack, 1)).compile()

    @property
    def weights(self) -> Params:
        """Those that are scored and saved: the moving average, where there is one."""
        return self.state.params | self.state.average

    def advance(
        self, stop: int, may_run_ahead: Callable[[], bool] = lambda: False
    ) -> Generator[dict[str, float]]:
        """Train up to step `stop`, and yield each step's metrics.

        While it `may_run_ahead`, the devices get their next dispatch before the last is read.
        """
        if self.job.settings.optimizer.kind is not OptimizerKind.levenberg_marquardt:
            yield from self._steps(stop, may_run_ahead)
        while self.step < stop:
            epoch = math.floor(self.job.epochs_after(self.step))
            if self.step == self.job.steps_for(epoch):
                self._estimate_curvature(epoch)
            yield from self._steps(min(stop, self.job.steps_for(epoch + 1)), may_run_ahead)

    def _estimate_curvature(self, epoch: int) -> None:
        settings, train = self.job.settings, self.job.dataset.train
        count = min(len(train), settings.optimizer.curvature_examples)
        examples = np.random.default_rng([settings.seed, epoch, 1]).choice(len(train), count, False)
        diagonal = self.job.layout.spread(self._curvature(self.state.params, train.batch(examples)))
        *others, _ = self.state.optimizer
        self.state = self.state._replace(optimizer=(*others, Curvature(diagonal)))

    def _steps(self, stop: int, may_run_ahead: Callable[[], bool]) -> Iterator[dict[str, float]]:
        unread: list[tuple[Metrics, int]] = []
        with contextlib.closing(self._feed.stacks(self.step, stop)) as stacks:
            while self.step < stop:
                started = time.perf_counter()
                if not unread:
                    counted = started
                stack = next(stacks)
                self.seconds_waiting += time.perf_counter() - started
                count = min(self._feed.height, stop - self.step)
                self.state, log = self._train(*self._arguments(stack, count))
                self.step += count
                unread.append((log, count))
                left_running = int(self.step < stop and may_run_ahead())
                while len(unread) > left_running:
                    log, count = unread.pop(0)
                    log = jax.device_get(self.job.devices.settle(log))
                    self.seconds += (now := time.perf_counter()) - counted
                    counted = now
                    for number in range(count):
                        yield {name: float(values[number]) for name, values in log.items()}

    def observe(self, validation_error: float) -> None:
        plateau = self.job.schedule.observe(self.state.plateau, self.step, validation_error)
        self.state = self.state._replace(plateau=self.job.devices.replicate(plateau))

    @property
    def images_per_second(self) -> float:
        return self.step * self.job.settings.train.batch_size / self.seconds

    def _arguments(self, stack: Any, count: int) -> tuple[Any, ...]:
        counts = np.full(len(self.job.devices.members), count, np.int32)
        peaks = np.full(len(counts), self.job.settings.optimizer.lr, np.float32)
        return self.state, (stack, counts, peaks), self._feed.resident


def _curvature(job: Job, params: Params, batch: Batch) -> Params:
    return job.learned(
        curvature(job.network, params, job.preprocessing(batch.images, batch.extents))
    )
