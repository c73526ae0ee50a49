import csv
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

import classicnets
from classicnets.commands.main import main
from tests.helpers import COMMAND, TINY

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("tiny_table")]
SHORT = f"train {TINY} train.steps=15 hydra.sweep.dir=sweep".split()


def table():
    return list(csv.DictReader(Path("sweep/sweep.csv").read_text().splitlines()))


def launches():
    files = Path("sweep").glob("*/run.json")
    return {f.parent.name: json.loads(f.read_text())["launches"] for f in files}


def test_a_failure_stops_no_other_job_and_only_what_is_unfinished_is_done_again(capfd):
    assert main([*SHORT, "-m", "optimizer.lr=0.01,1e30,0.02"]) == 1
    output, errors = capfd.readouterr()
    assert "failed: Training diverged" in output
    assert errors.endswith("error: 1 of 3 jobs failed.\n")
    assert [(row["rank"], row["failed"]) for row in table()] == [("1", "0"), ("2", "0"), ("", "1")]

    assert main([*SHORT, "-m", "optimizer.lr=0.01,0.03"]) == 0
    assert [len(each) for each in launches().values()] == [1] * 4
    best = table()[0]
    result = json.loads(Path("sweep", best["jobs"], "result.json").read_text())
    assert (best["optimizer.lr"], len(table())) == ("0.03", 2)
    assert float(best["validation_accuracy"]) == pytest.approx(
        result["validation"]["accuracy"], 1e-5
    )


@pytest.mark.long
def test_twenty_jobs_leave_no_memory_behind_and_the_last_is_as_if_alone():
    sizes = {}
    with subprocess.Popen(
        [*COMMAND, *SHORT, "-m", "seed=range(20)"], stdout=subprocess.PIPE, text=True
    ) as sweep:
        for line in sweep.stdout:
            if line.startswith("job "):
                sizes[line] = psutil.Process(sweep.pid).memory_info().rss
    assert (sweep.returncode, len(sizes), table()[0]["seeds"]) == (0, 20, "20")
    assert max(sizes.values()) < min(sizes.values()) + 20e6
    assert 0 < len(list(Path(os.environ["CLASSICNETS_CACHE"]).glob("compiled/*-cache"))) < 12

    assert (
        subprocess.run([*COMMAND, *SHORT[:-1], "seed=19", "run_dir=alone"], timeout=100).returncode
        == 0
    )
    (last,) = Path("sweep").glob("*seed-19*/weights.safetensors")
    assert last.read_bytes() == Path("alone/weights.safetensors").read_bytes()


def test_from_python():
    settings = {"model.table": "tiny.yaml", "model.size": 8, "train.steps": 2}
    ranking = classicnets.sweep({"seed": [0, 1]}, settings, folder="sweep")
    (arm,) = ranking.arms
    assert (len(arm.accuracies), ranking.failed) == (2, [])


def test_jobs_run_side_by_side():
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    done = subprocess.run(
        [*COMMAND, *SHORT, "launcher=parallel", "train.batch_size=0,8,16"], timeout=200
    )
    assert (done.returncode, [row["failed"] for row in table()]) == (1, ["0", "0", "1"])
    assert "test accuracy" in next(Path("sweep/jobs").glob("*.log")).read_text()


@pytest.mark.long
def test_a_search_goes_on_from_its_earlier_trials():
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    for trials in (2, 3):
        command = [*COMMAND, *SHORT, "search=optuna", f"hydra.sweeper.n_trials={trials}"]
        assert subprocess.run(command, timeout=200).returncode == 0
    assert [len(each) for each in launches().values()] == [1] * 3
    assert len({row["optimizer.lr"] for row in table()}) == 3


def test_a_search_outlasts_failed_trials():
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    options = ["search=optuna", "hydra.sweeper.n_trials=3", "train.batch_size=0"]
    done = subprocess.run([*COMMAND, *SHORT, *options], capture_output=True, text=True, timeout=200)
    assert done.stderr.endswith("error: 3 of 3 jobs failed.\n")


@pytest.mark.long
def test_submitit_requeues_a_preempted_job_which_resumes():
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    options = ["-m", "hydra/launcher=submitit_local", "train.steps=12000"]
    with subprocess.Popen([*COMMAND, *SHORT[:-2], SHORT[-1], *options]) as sweep:
        while not any(Path("sweep").glob("*/checkpoints/[0-9]*")):
            assert sweep.poll() is None
            time.sleep(0.05)
        family = psutil.Process(sweep.pid).children(recursive=True)
        (worker,) = (each for each in family if "classicnets.commands.worker" in each.cmdline())
        worker.parent().send_signal(signal.SIGUSR2)
    ((first, second),) = launches().values()
    assert (sweep.returncode, first["from_step"]) == (0, 0)
    assert second["from_step"] > 0
