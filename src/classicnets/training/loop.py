"""The one training loop, for one device or many."""

import itertools
import statistics
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from classicnets.classifier import Classifier
from classicnets.data.dataset import Split
from classicnets.inference.protocols import Method
from classicnets.inference.scoring import Scores
from classicnets.settings import Loss
from classicnets.training.evaluation import Evaluator
from classicnets.training.frozen_trunk import after_trunk, trunk_length
from classicnets.training.health import StallWatch, explained_lack_of_memory, require_finite
from classicnets.training.job import Job
from classicnets.training.progress import Progress
from classicnets.training.run_folder import RunFolder
from classicnets.training.trainer import Trainer
from classicnets.training.wording import describe_job

MIN_EVALUATION_BATCH = 32


@dataclass(frozen=True)
class Result(Scores):
    """The final scores, on `split`, and how the run went."""

    split: str
    protocol: str
    steps: int
    resumed_from: int
    images_per_second: float
    waiting_for_data: float
    skipped_images: int
    validation: Scores | None
    run_dir: Path


def run(job: Job) -> Result:
    folder = RunFolder.create(job.settings)
    progress = Progress(job.steps)
    for topic, line in (describe_job(job) | {"folder": folder.path}).items():
        progress.say(f"{topic:8} {line}")
    for note in job.dataset.notes:
        progress.say(note)
    with explained_lack_of_memory():
        started = time.perf_counter()
        trained = after_trunk(job, length) if (length := trunk_length(job)) else job
        seconds = time.perf_counter() - started
        with progress:
            loop = Loop(trained, folder, progress)
            loop.trainer.seconds += seconds
            return loop.run(job)


class Loop:
    def __init__(self, job: Job, folder: RunFolder, progress: Progress) -> None:
        self.job, self.folder, self.progress = job, folder, progress
        self.trainer = Trainer(job)
        train = job.settings.train
        self.watched = "loss" if train.loss is Loss.cross_entropy else "error"
        self.stall_watch = StallWatch(job.dataset.train.labels, job.steps, self.watched)
        # No more at once than a training step holds, since that is known to fit in memory.
        batch_size = max(MIN_EVALUATION_BATCH, train.batch_size // train.accumulate)
        self.evaluator = Evaluator(job.layout, job.preprocessing, job.compute, batch_size)

    def run(self, whole: Job) -> Result:
        """`whole` is the job with its frozen trunk, if that has been taken off."""
        job, trainer, validation = self.job, self.trainer, None
        self.progress.start_clock()
        for stop in validation_steps(job):
            self.train_until(stop)
            if job.dataset.validation:
                validation = self.score("validation", job.dataset.validation)
                trainer.observe(1 - validation.accuracy)
        if job.dataset.test:
            split, scores = "test", self.score("test", job.dataset.test)
        else:
            assert validation
            split, scores = "validation", validation
            self.progress.say("There is no test split, so the result is the validation score.")
        params = whole.start.given | job.layout.collect(trainer.state.params)
        self.folder.save_weights(
            Classifier(
                whole.network,
                params,
                whole.preprocessing,
                whole.class_names,
                whole.dataset.held_out,
            )
        )
        result = Result(
            **asdict(scores),
            split=split,
            protocol="centre",
            steps=trainer.step,
            resumed_from=0,
            images_per_second=trainer.images_per_second,
            waiting_for_data=trainer.seconds_waiting / trainer.seconds,
            skipped_images=len(job.dataset.damaged),
            validation=validation,
            run_dir=self.folder.path,
        )
        self.folder.save_result({k: v for k, v in asdict(result).items() if k != "run_dir"})
        self.progress.say(
            f"Trained at {result.images_per_second:,.0f} images/s, waiting for data "
            f"{result.waiting_for_data:.1%} of the time. Saved in {self.folder.path}"
        )
        return result

    def train_until(self, stop: int) -> None:
        trainer, unlogged = self.trainer, []
        for step, metrics in enumerate(trainer.advance(stop), trainer.step + 1):
            require_finite(metrics["loss"], step)
            self.stall_watch.add(metrics.get(self.watched, 1 - metrics["accuracy"]), step)
            unlogged.append(metrics)
            loss = statistics.fmean(row["loss"] for row in unlogged[-20:])
            self.progress.update(step, loss, trainer.images_per_second, trainer.step)
            if step % self.job.settings.train.log_every == 0 or step == stop:
                means = {key: statistics.fmean(row[key] for row in unlogged) for key in metrics}
                self.log(step, "train", means | {"lr": metrics["lr"]})
                unlogged.clear()

    def score(self, name: str, split: Split) -> Scores:
        step = self.trainer.step
        scores = self.evaluator(self.trainer.state.params, split)
        require_finite(scores.loss, step)
        self.log(step, name, asdict(scores))
        epoch = f"{round(self.job.epochs_after(step), 1):g}"
        self.progress.say(f"epoch {epoch:>4}  {name} {scores.describe(Method())}")
        return scores

    def log(self, step: int, split: str, values: dict[str, float]) -> None:
        epoch = round(self.job.epochs_after(step), 4)
        self.folder.log({"step": step, "epoch": epoch, "split": split} | values)


def validation_steps(job: Job) -> Iterator[int]:
    """The steps that end every `validate_every` epochs, each once, and the last."""
    every = job.settings.train.validate_every
    ends = map(job.steps_for, itertools.count(every, every))
    before_last = itertools.takewhile(lambda step: step < job.steps, ends)
    yield from (step for step, _ in itertools.groupby(before_last))
    yield job.steps
