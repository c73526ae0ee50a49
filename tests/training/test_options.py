import os
from pathlib import Path

import jax
import numpy as np
import pytest
from scipy.special import log_softmax
from tensorboardX.proto.event_pb2 import Event

import classicnets
from classicnets import UserError
from classicnets.settings import TrainSettings
from classicnets.training.losses import Objective
from classicnets.training.running import run
from classicnets.training.trainer import Trainer
from tests.helpers import linear_job, normal, read_metrics, relative_error

LABELS, NAMES = np.array([0, 0, 0, 1]), ("cat", "a dog")


def test_label_smoothing_mixes_the_target_with_an_even_one():
    outputs, targets = normal(4, 2), np.array([[0.95, 0.05]] * 3 + [[0.05, 0.95]])
    losses = Objective.of(TrainSettings(label_smoothing=0.1), LABELS, NAMES)(outputs, LABELS)
    assert relative_error(losses, -(targets * log_softmax(outputs, axis=1)).sum(axis=1)) < 1e-6


@pytest.mark.parametrize("weights", ["balanced", [1, 3], {"a dog": 3}])
def test_class_weights_average_one_over_the_training_images(weights):
    objective = Objective.of(TrainSettings(class_weights=weights), LABELS, NAMES)
    losses = objective(np.zeros((4, 2)), LABELS) / np.log(2)
    assert losses.tolist() == pytest.approx([2 / 3] * 3 + [2])
    assert objective.chance == ("loss", pytest.approx(np.log(2)))


@pytest.mark.parametrize(
    ("weights", "message"),
    [({"T-shirt top": 2}, "no class 'T-shirt top'"), ([1, 2], "10 numbers"), ([0] * 10, "of 0")],
)
def test_wrong_class_weights_are_refused_before_the_run(weights, message):
    with pytest.raises(UserError, match=message):
        classicnets.train({"train.class_weights": weights}, model="lenet")
    assert not list(Path().iterdir())


def test_the_average_follows_its_formula_and_is_what_is_saved():
    job = linear_job("train.average=0.3 train.steps=6")
    trainer = Trainer(job)
    average = jax.tree.map(np.array, trainer.state.params)
    for step in range(6):
        list(trainer.advance(step + 1))
        share = 1 - min(0.3, (1 + step) / (10 + step))
        now = jax.tree.map(np.array, trainer.state.params)
        average = jax.tree.map(lambda a, w, share=share: a + share * (w - a), average, now)
    saved = classicnets.load(run(job).run_dir).params
    assert relative_error(saved, average) < 1e-6 < 1e-3 < relative_error(saved, now)


def events(folder):
    for file in Path(folder).iterdir():
        content = file.read_bytes()
        while content:  # a length, its checksum, the event, and its checksum
            end = 12 + int.from_bytes(content[:8], "little")
            yield Event.FromString(content[12:end])
            content = content[end + 4 :]


def test_tensorboard_has_each_row_once_and_a_profile_is_written():
    for steps in (25, 50):
        run(
            linear_job(
                f"schedule=constant train.steps={steps} run_dir=run tensorboard=true profile=true"
            )
        )
    points = [
        (event.step, value.simple_value)
        for event in events("run/tensorboard")
        for value in event.summary.value
        if value.tag == "loss/train"
    ]
    rows = read_metrics(Path("run"), "train")
    assert points == [(row["step"], pytest.approx(row["loss"])) for row in rows]
    assert any(Path("run/profile").rglob("*.xplane.pb"))


def test_deterministic_mode_adds_to_the_users_flags(monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "--mine")
    if jax.default_backend() != "cpu":
        with pytest.raises(UserError, match="before JAX's first use"):
            linear_job("deterministic=true")
        return
    linear_job("deterministic=true")
    assert os.environ["XLA_FLAGS"].startswith("--mine --xla_gpu_deterministic_ops=true")
