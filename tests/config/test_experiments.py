from pathlib import Path

import pytest

from classicnets import UserError
from classicnets.commands.arguments import for_hydra
from classicnets.config.compose import compose
from classicnets.config.experiments import open_experiment
from classicnets.config.request import Request
from classicnets.training.schedules import Schedule

OWN = """title: T
claim: C
source: S
recipe: {model: lenet, optimizer.lr: 1e-3, augment.shift: 0.1, train: {steps: 7}}
arms:
  usual:
  2: {settings: {model.activation: tanh}}
"""


def settings_of(line):
    return compose(for_hydra(line.split()))


def test_an_experiment_overrides_the_model_and_the_data_and_the_command_line_all():
    base = settings_of("experiment=lenet5_1998")
    assert (base.model["name"], base.data.name, base.train.epochs) == ("lenet5", "mnist", 20)
    assert (base.data.validation, base.augment.shift, base.augment.shear) == (0, 0, 0)
    changed = settings_of("train.epochs=3 experiment=lenet5_1998 arm=distortions data.path=a(b)")
    assert (changed.train.epochs, changed.augment.shear, changed.data.path) == (3, 0.2, "a(b)")
    named = {"experiment": "lenet5_1998"}
    assert Request.of("train", None, named=named).settings == base


def test_a_choice_of_a_group_or_of_epochs_replaces_what_the_experiment_says_of_it():
    Path("own.yaml").write_text(OWN)
    own = settings_of("experiment=own.yaml arm=2")
    assert (own.optimizer.lr, own.train.steps, own.model["activation"]) == (0.001, 7, "tanh")
    other = settings_of("experiment=own.yaml arm=2 model=minimal augment=none train.epochs=2")
    assert ("activation" in other.model, other.augment.shift, other.train.steps) == (False, 0, None)
    assert settings_of("experiment=own.yaml arm=2 model=lenet") == own
    assert settings_of("experiment=lenet5_sizes arm=15k data=sample").data.validation == 0.75


def test_a_file_from_windows_is_the_same_experiment():
    Path("own.yaml").write_text(OWN)
    Path("Own.YML").write_text(OWN, "utf-8-sig", newline="\r\n")
    assert settings_of("experiment=Own.YML") == settings_of("experiment=own.yaml")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("model: lenet", "modules.net: os.abort", "no group 'modules'"),
        ("model: lenet", "hydra: {launcher: {_target_: os.abort}}", "no group 'hydra'"),
        ("model.activation", "run_dir", "no group 'run_dir'"),
        ("model.activation", "'model.size=1,x'", "not a setting's name"),
        ("title: T", "title: ${oc.env:HOME}", r"cannot have \$"),
        ("title: T", "title: T\nmetod: M", "Did you mean method"),
        ("arms:", "seeds: 3\narms:", "seeds must be a list"),
        ("  usual:", "  usual: {model: minimal}", "usual: {settings:"),
        ("  usual:", "  off:", "quote an arm's name"),
        ("model: lenet", "model: {name: lenet}", "as in model: lenet"),
        ("title: T", "", "title"),
        ("  usual:", "  ../up:", "name the arm"),
        ("arms:", "effects: [{better: usual, than: other}]\narms:", "no arm 'other'"),
        ("arms:", "seeds: [1, 1]\narms:", "each once"),
        ("arms:", "arms: [a]\nmethod:", "arms"),
        ("recipe: {", "recipe: [", "own.yaml"),
    ],
)
def test_a_mistake_in_a_file_is_named_and_a_file_names_no_code(old, new, cause):
    Path("own.yaml").write_text(OWN.replace(old, new))
    with pytest.raises(UserError, match=cause):
        open_experiment("own.yaml")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("experiment=lenet5_1989", "Did you mean lenet5_1998"),
        ("experiment=lenet5_1998 arm=plane", "Choose from: plain, distortions"),
        ("arm=plain", "needs an experiment"),
        ("experiment=missing.yaml", "no such file"),
    ],
)
def test_a_wrong_name_is_refused(line, cause):
    with pytest.raises(UserError, match=cause):
        settings_of(line)


@pytest.mark.parametrize(
    ("name", "steps", "cuts"),
    [
        ("imagenet_caffe", 450_000, [100_000, 200_000, 300_000, 400_000]),
        ("imagenet_as_run", 91, [25, 51, 79]),
        ("imagenet_torchvision", 90, [30, 60]),
    ],
)
def test_the_imagenet_recipes_cut_their_rates_where_their_sources_did(name, steps, cuts):
    settings = settings_of(f"experiment={name}")
    assert (settings.optimizer.lr, settings.optimizer.clip_norm) == (0.01, None)
    assert (settings.train.steps or settings.train.epochs) == steps
    schedule = Schedule(settings.schedule, steps)
    for number, cut in enumerate(cuts):
        shares = [float(schedule.share(step, schedule.init())) for step in (cut - 1, cut)]
        assert shares == pytest.approx([0.1**number, 0.1 ** (number + 1)])
