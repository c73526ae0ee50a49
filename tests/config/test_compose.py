from importlib.resources import files

import hydra
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from classicnets.commands.arguments import for_hydra
from classicnets.config.compose import compose
from classicnets.config.overrides import to_overrides

CHOICES = [
    f"{group}={file.name.removesuffix('.yaml')}"
    for group in ("model", "data", "augment", "optimizer", "schedule", "parallel")
    for file in sorted(files("classicnets.conf").joinpath(group).iterdir(), key=str)
]


@pytest.mark.parametrize("choice", CHOICES)
def test_every_choice_fits_the_schema(choice):
    assert compose([choice]).model["family"]


def test_the_model_brings_the_optimizer_and_the_data_the_length_and_augmentation():
    lenet, alexnet = (compose([f"model={name}", "data=mnist"]) for name in ("lenet", "alexnet"))
    assert lenet.optimizer.lr != alexnet.optimizer.lr
    assert (lenet.train.epochs, lenet.augment) == (alexnet.train.epochs, alexnet.augment)
    assert lenet.augment.shift > 0
    assert not lenet.augment.mirror


def test_the_command_line_wins_and_a_group_changes_only_its_own_part():
    chosen = compose(
        ["model=lenet", "data=mnist", "augment=none", "optimizer=sgd_pytorch", "train.epochs=3"]
    )
    assert (chosen.augment.shift, chosen.optimizer.form, chosen.train.epochs) == (0, "pytorch", 3)
    assert chosen.optimizer.lr == compose(["model=lenet"]).optimizer.lr


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([*"=,()[]{}'\"\\$ é漢*:#1", "${", "${seed}"]), min_size=1).map("".join)
)
@example("données (v2)")
@example("lr=0.1")
@example("2024")
@example("a\\${b}\\")
def test_any_path_arrives_as_it_was_written(name):
    chosen = compose([*for_hydra([f"data.path=x{name}"]), *to_overrides({"run_dir": name})])
    assert (chosen.data.path, chosen.run_dir) == (f"x{name}", name)


def test_a_path_that_the_user_quoted_is_not_quoted_again():
    assert compose(for_hydra(["data.path='a (b)'"])).data.path == "a (b)"


def test_python_values_become_overrides():
    values = {"schedule.milestones": (0.25, 0.5), "augment": {"mirror": True}, "train.steps": None}
    chosen = compose(to_overrides(values))
    assert (chosen.schedule.milestones, chosen.augment.mirror) == ([0.25, 0.5], True)
    assert chosen.train.steps is None


def test_the_callers_own_hydra_is_left_working(tmp_path):
    (tmp_path / "theirs.yaml").write_text("answer: 42")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert compose(["seed=3"]).seed == 3
        assert hydra.compose("theirs").answer == 42
