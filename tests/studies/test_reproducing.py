import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import classicnets
from classicnets.commands import reproduce
from classicnets.commands.main import main
from classicnets.config.experiments import built_in, open_experiment
from classicnets.config.networks import Blueprint
from classicnets.studies import reproducing
from classicnets.studies.findings import Findings
from scripts import write_reproductions
from tests.helpers import noise_split

OWN = """title: A rate
claim: A higher one learns faster.
source: Folklore
recipe: {model.table: tiny.yaml, model.size: 8, train.steps: 12, augment.crop: 0.75}
seeds: [0, 1]
views: [neighbours]
arms:
  fast: {published: 50}
  crops: {protocol: ten_crop}
  together: {ensemble: true}
  wild: {settings: {optimizer.lr: 1e30}}
effects: [{better: together, than: fast}, {better: fast, than: wild}]
"""
# The least that each family takes.
SMALL = {
    "alexnet": {"model.size": 67},
    "alexnet_torchvision": {"model.size": 63},
    "vgg": {"model.size": 32, "model.head": "small"},
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One folder for all the experiments, as users have, so that their baselines are shared."""
    folder, train = tmp_path_factory.mktemp("experiments"), noise_split(100, shape=(32, 32, 3))
    test = {"x_test": train.images[:3], "y_test": train.labels[:3]}
    np.savez(folder / "noise.npz", x_train=train.images, y_train=train.labels, **test)
    return folder


@pytest.fixture
def in_this_process(monkeypatch):
    def run_entered(sweep, record, settings):
        classicnets.train(replace(settings, run_dir=str(sweep.path / record.name)))
        return replace(record, error=None)

    monkeypatch.setattr(reproducing, "run_entered", run_entered)
    monkeypatch.setattr(classicnets.api, "announce_report", lambda _: None)


def test_alone_it_lists_every_experiment_with_its_cost(capsys):
    assert main(["reproduce"]) == 0
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if line}
    assert built_in().keys() <= lines.keys()
    assert " ".join(lines["imagenet_vgg"].split()[1:]) == "imagenet 6 42,000 PFLOP not run by us"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("data=mnist", "Set experiment=NAME"),
        ("experiment=minimal optimizer.rate=1", "no setting 'optimizer.rate'"),
        ("experiment=minimal arm=other", "no arm 'other'"),
        ("experiment=minimal seed=a", "seed=0,1,2"),
        ("experiment=minimal run_dir=a", "hydra.sweep.dir"),
        ("experiment=minimal seeds=0,1", "Write seed=0,1"),
        ("experiment=cifar_lrn model.lrn=true", "lrn and no_lrn would be the same"),
        ("experiment=minimal launcher=slurm", "takes no launcher"),
    ],
)
def test_a_mistake_is_refused_before_any_job(line, cause, capsys, monkeypatch):
    monkeypatch.setattr(reproduce, "prepare_process", lambda: None)
    assert main(["reproduce", *line.split()]) == 1
    assert cause in capsys.readouterr().err
    assert not Path("runs").exists()


def test_the_manual_has_every_experiment_as_its_files_give_it():
    page = write_reproductions.PAGE.read_text("utf-8")
    assert sorted(write_reproductions.BLOCK.findall(page)) == sorted(built_in())
    assert write_reproductions.filled(page) == page


@pytest.mark.parametrize(
    "name", [n for n, p in built_in().items() if p.with_suffix(".json").exists()]
)
def test_a_kept_result_is_of_the_whole_experiment_as_it_stands(name):
    findings = Findings.ours(name)
    experiment, results = findings.experiment, findings.results
    assert findings.status in ("run in full", "scaled down")
    assert all(len(commit) == 40 for commit in results.commits or [""])
    for arm, result in results.arms.items():
        assert (result.settings, result.seeds) == (experiment.overrides(arm), experiment.seeds)


@pytest.mark.slow
@pytest.mark.usefixtures("in_this_process")
@pytest.mark.parametrize("every_arm", [False, pytest.param(True, marks=pytest.mark.long)])
@pytest.mark.parametrize("name", built_in())
def test_an_experiment_runs_for_two_steps(name, every_arm, shared):
    """Each arm's network is built at full size. Then the plainest, or each, is trained small."""
    experiment = open_experiment(name)
    planned = reproducing.Reproduction(experiment, (), [0], []).settings
    blueprints = {arm: Blueprint.of(settings) for (arm, _), settings in planned.items()}
    assert all(blueprint.network(10).layers for blueprint in blueprints.values())
    plainest = min(experiment.arms, key=lambda arm: len(experiment.arms[arm].settings))
    for arm in experiment.arms if every_arm else [plainest]:
        small = SMALL.get(blueprints[arm].model.family, {}) | {"data.path": shared / "noise.npz"}
        small |= {"train.steps": 2, "train.batch_size": 2, "checkpoint.keep": 0, "ops": "lax"}
        found = classicnets.reproduce(
            name, small, arms=arm, seeds=[0], folder=shared / "sweep", data="npz"
        )
        assert ([*found.results.arms], found.results.examples) == ([arm], 3)
        assert "train.steps=2" in (shared / f"sweep/results/{name}.md").read_text()
        assert len([*shared.glob(f"sweep/results/{name}*.png")]) == 1 + len(experiment.views)


@pytest.mark.slow
@pytest.mark.usefixtures("tiny_table")
def test_an_experiment_of_ones_own_shares_jobs_outlasts_a_failure_and_goes_on(capfd, monkeypatch):
    monkeypatch.setattr(reproduce, "prepare_process", lambda: None)
    Path("own.yaml").write_text(OWN)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    command = ["reproduce", "experiment=../own.yaml", "hydra.sweep.dir=out"]
    assert main([*command, "seed=0", "arm=fast,wild"]) == 1
    assert "1 job(s) failed" in capfd.readouterr().err
    assert "wild, seed 0: Training diverged" in Path("out/results/own.md").read_text()

    Path("../tiny.yaml").rename("moved.yaml")
    command.append("model.table=moved.yaml")
    assert main([*command, "arm=fast,crops,together", "data.stream=false"]) == 0
    runs = sorted(Path("out").glob("own_fast_*"))
    assert [len(json.loads((run / "run.json").read_text())["launches"]) for run in runs] == [1, 1]
    assert not any(Path("out").glob("own_[ct]*"))
    arms = json.loads(Path("out/results/own.json").read_text())["arms"]

    def error(weights, **more):
        accuracy = classicnets.evaluate(weights=weights, **more).accuracy
        return pytest.approx(100 * (1 - accuracy))

    assert arms["fast"]["values"] == [error(run) for run in runs]
    assert arms["crops"]["values"][1] == error(runs[1], protocol="ten_crop")
    assert arms["together"]["values"] == [error(runs)]
    assert Path("out/results/own-neighbours.png").is_file()
