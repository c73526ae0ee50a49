import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import classicnets
from classicnets import UserError
from classicnets.config.compose import compose
from classicnets.runs.folder import RunFolder
from classicnets.storage import whole_or_absent
from classicnets.training.running import run
from tests.helpers import linear_job, read_metrics, relative_error

FIXTURES = Path(__file__).parents[1] / "fixtures"


def claimed(settings):
    with RunFolder.claim(settings) as folder:
        return folder.path


def test_runs_that_start_together_get_a_folder_each():
    with ThreadPoolExecutor(8) as pool:
        paths = set(pool.map(claimed, [compose([])] * 8))
    assert paths == set(Path("runs").iterdir())
    assert len(paths) == 8


@pytest.mark.parametrize("name", ["config.yaml", "notes.txt"])
def test_a_folder_with_other_files_is_left_alone(name):
    Path("mine").mkdir()
    Path("mine", name).write_text("precious")
    with pytest.raises(UserError, match="mine is not empty"):
        claimed(compose(["run_dir=mine"]))
    assert [file.read_text() for file in Path("mine").iterdir()] == ["precious"]


def test_a_run_from_before_a_model_had_a_switch_is_the_same_run():
    settings, older = (compose(["model=cifar_net", "run_dir=mine"]) for _ in range(2))
    del older.model["towers"]
    RunFolder(Path("mine")).save_config(older)
    assert claimed(settings) == Path("mine")
    with pytest.raises(UserError, match=r"model\.lrn"):
        claimed(compose(["model=cifar_net", "model.lrn=false", "run_dir=mine"]))


def test_a_folder_is_locked_while_in_use():
    settings = compose(["run_dir=mine"])
    with RunFolder.claim(settings), pytest.raises(UserError, match="in use by another run"):
        claimed(settings)
    assert claimed(settings) == Path("mine")


def test_a_file_that_fails_to_save_leaves_no_half():
    def fill_the_disk():
        with whole_or_absent(Path("weights")) as partial:
            partial.write_text("half")
            raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        fill_the_disk()
    assert not list(Path().iterdir())


def test_a_run_records_what_it_was_made_with():
    run(linear_job("train.steps=1 run_dir=run parallel.devices=2"))
    (launch,) = json.loads(Path("run/run.json").read_text())["launches"]
    assert launch["devices"] == "2 x cpu"
    assert launch["versions"].keys() >= {"classicnets", "python", "jax", "flax"}
    assert launch["commit"] is None or len(launch["commit"]) >= 40


def test_a_run_folder_of_version_1_opens_and_goes_on():
    shutil.copytree(FIXTURES / "run-v1", "old")
    settings = json.loads((FIXTURES / "run-v1.json").read_text())
    settings["model.table"] = FIXTURES / "run-v1.yaml"
    stored = classicnets.train(settings, run_dir="old")
    assert classicnets.evaluate(weights="old").loss == pytest.approx(stored.loss, rel=1e-4)

    settings["train.steps"] = 200
    resumed, unbroken = (classicnets.train(settings, run_dir=name) for name in ("old", "new"))
    assert (stored.steps, resumed.resumed_from) == (150, 150)
    for file in ("weights.safetensors", "best.safetensors"):
        weights = (classicnets.load(each.run_dir / file).params for each in (resumed, unbroken))
        assert relative_error(*weights) < 1e-4
    old, new = ([row["step"] for row in read_metrics(Path(n), "train")] for n in ("old", "new"))
    assert old == new
