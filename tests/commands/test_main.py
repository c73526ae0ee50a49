import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from classicnets.commands import train
from classicnets.commands.main import main
from classicnets.data.dataset import Split
from tests.helpers import noise_split, write_idx_folder

CHECKOUT = Path(__file__).parents[2]
TRAIN = [sys.executable, "-m", "src.train", "model=lenet"]


@pytest.fixture(autouse=True)
def _leave_this_process_as_it_is(monkeypatch):
    monkeypatch.setattr(train, "prepare_process", lambda: None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trian", "no command 'trian'. Did you mean train"),
        ("train model=alexnt", "no model 'alexnt'. Did you mean alexnet"),
        ("train model=LeNet", "no model 'LeNet'. Did you mean lenet"),
        ("train data=imagenot", "no data 'imagenot'.* Did you mean imagenet"),
        ("train optimizer.rate=1", "no setting 'optimizer.rate'.* optimizer.lr"),
        ("train modle=lenet", "no setting 'modle'. Did you mean model"),
        ("train trian.epochs=1", "no setting 'trian'. Did you mean train"),
        ("train model.clases=3", "no setting 'model.clases'. Did you mean model.classes"),
        ("train +model.width=3", "no setting 'model.width'"),
        ("summary +extra=1", "no setting 'extra'"),
        ("summary +optimizer.rate=1", "no setting 'optimizer.rate'"),
        ("train model.family=os", "no model.family 'os'"),
        ("summary lr=0.1", "no setting 'lr'. Did you mean optimizer.lr"),
        ("summary parallel=2", "parallel.devices=2"),
        ("summary augment=false", "augment=none"),
        ("summary hydra.run.dir=mine", "Set run_dir"),
        ("summary data.class_names=[]", "at least two classes"),
        ("train lenet", "Cannot read 'lenet'. Write key=value"),
        ("train seed=0,1", "seed=0,1.* -m"),
        ("train train.epochs=ten", "train.epochs: Value 'ten'"),
        ("train model.size=big", "model.size: Value 'big'"),
        ("train model.init=xavier", r"model.init: .*\[he, paper, caffe, as_run\]"),
        ("train train.batch_size=0", "train.batch_size must be from 1"),
        ("train optimizer.lr=nan", "optimizer.lr must be at least 0"),
        ("train model.dropout=1", "model.dropout must be from 0"),
        ("train augment.crop=227", "a share of the image's side"),
        ("train train.batch_size=33 parallel.devices=2", "33 cannot be split evenly over 2 .* 34"),
        ("train train.accumulate=3", "train.accumulate=3"),
        ("train parallel.devices=16", "parallel.devices is 16, but JAX has 4"),
        ("train model.size=32", "too small.* pool2 .* 67 or more"),
        ("train model.classes=3", "out of range for 3 classes"),
        ("train schedule=plateau data.validation=0", "watches the validation split"),
        ("train train.early_stopping=2 data.validation=0", "watches the validation split"),
        ("train parallel.hosts=2", "parallel.coordinator, parallel.hosts and parallel.host"),
        ("train -m seed=0,1 run_dir=a", "hydra.sweep.dir instead of run_dir"),
        ("train data=imagenet", "needs data.path"),
        ("train data=tfds", "needs data.name"),
        ("train data=folder data.path=.", "has no images"),
        ("train data=folder data.path=. data.class_names=[a,b]", "class_names does not apply"),
        ("train augment.scale=[256,512]", "multiples of model.size"),
        ("train augment=scale_jitter augment.area=[0.5,1]", "not both"),
        ("train output=a.png", "takes no output"),
        ("check output=a.txt", "must be a .png"),
        ("train data.path=.", "add data=folder"),
        ("train data=mnist data.path=nowhere", "nowhere"),
        ("train data=mnist data.path=.", "has no train-images-idx3-ubyte"),
        ("summary model.size=32", "too small"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing_behind(arguments, message, capsys):
    assert main(arguments.split()) == 1
    assert re.fullmatch(f"error: .*{message}.*\n", capsys.readouterr().err)
    assert not list(Path().iterdir())


def test_a_label_beyond_the_data_sets_classes_is_refused(tmp_path, capsys):
    write_idx_folder(tmp_path / "data", Split(noise_split(3).images, np.array([0, 26, 1])))
    assert main(["train", "data=mnist", "data.path=data"]) == 1
    assert "Label 26 in the train split" in capsys.readouterr().err


def test_summary_prints_every_column(capsys):
    assert main(["summary", "model=alexnet", "model.classes=1000"]) == 0
    rows = {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines()}
    # 27 x 27 positions x 5 x 5 x 48 inputs x 256 kernels.
    conv2 = ["Conv", "27x27x96", "27x27x256", "5x5", "1", "2", "2", "307,456", "223,948,800"]
    assert rows["conv2"] == conv2
    assert rows["total"] == ["60,965,224", "724,406,816"]


def test_summary_allocates_no_weights(capsys):
    assert main(["summary", "model=alexnet", "model.size=4096"]) == 0  # 67 GB of them
    assert f"{126 * 126 * 256 * 4096 + 4096:,}" in capsys.readouterr().out


@pytest.mark.parametrize("argument", ["--help", "modle=lenet"])
def test_help_and_typos_do_not_load_jax(argument):
    command = [sys.executable, "-X", "importtime", *TRAIN[1:], argument]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, timeout=60)
    assert "hydra" in done.stderr
    assert "jax" not in done.stderr
    assert "optimizer" in done.stdout + done.stderr.splitlines()[-1]


def test_awkward_paths_and_cpu_devices_need_no_preparation(tmp_path):
    data = write_idx_folder(tmp_path / "données (v2)", noise_split(40))
    run_dir = tmp_path / "lr=0.1"
    options = ["data=mnist", f"data.path={data}", f"run_dir={run_dir}", "parallel.devices=2"]
    options += ["deterministic=true"]  # XLA aborts on a flag that it does not know
    done = subprocess.run(
        [*TRAIN, *options, "train.steps=2"],
        cwd=CHECKOUT,
        env=os.environ | {"JAX_PLATFORMS": "cpu"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "2 x cpu" in done.stdout
    assert json.loads((run_dir / "result.json").read_text())["examples"] == 40


@pytest.mark.slow
def test_a_huge_rate_exits_with_an_error(capsys):
    assert main(["train", "model=lenet", "optimizer.lr=1e6"]) == 1
    assert re.fullmatch("error: Training diverged.*\n", capsys.readouterr().err)


@pytest.mark.slow
def test_ctrl_c_saves_a_run_and_stops_it_without_a_traceback(tmp_path):
    # A shell starts background jobs with the signal ignored, and children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        [*TRAIN, "train.epochs=1000", f"run_dir={tmp_path}"],
        cwd=CHECKOUT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as child:
        try:
            next(line for line in child.stdout if line.startswith("epoch"))
            child.send_signal(signal.SIGINT)
            output, errors = child.communicate(timeout=60)
        finally:
            child.kill()
    assert (child.returncode, errors) == (130, "Interrupted.\n")
    assert (tmp_path / "checkpoints" / re.search(r"Saved at step (\d+)", output)[1]).is_dir()
