"""Two hosts on loopback, with two CPU devices each."""

import contextlib
import json
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from classicnets import UserError
from classicnets.config.compose import compose
from classicnets.data.dataset import Split
from classicnets.training import feed, hosts
from classicnets.training.devices import Devices
from classicnets.training.layout import Layout
from classicnets.training.running import run
from tests.helpers import COMMAND, TINY, make_job, relative_error, stored_run

RECIPE = f"{TINY} augment=shift schedule=constant schedule.warmup_steps=0 train.batch_size=512"


@contextlib.contextmanager
def two_hosts(overrides, second=""):
    with socket.create_server(("127.0.0.1", 0)) as free:
        where = f"parallel.coordinator=127.0.0.1:{free.getsockname()[1]} parallel.hosts=2"
    common = (
        f"train {RECIPE} {where} parallel.devices=2 parallel.timeout=12 run_dir=run {overrides}"
    )
    with contextlib.ExitStack() as stack:
        children = []
        for host, own in enumerate(["", second]):
            command = [*COMMAND, *f"{common} parallel.host={host} {own}".split()]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            children.append(stack.enter_context(subprocess.Popen(command, **pipes)))
            stack.callback(children[-1].kill)
        yield children


def wait_for_a_checkpoint(first):
    while not any(Path("run").glob("checkpoints/[0-9]*")):
        assert first.poll() is None, first.stdout.read()
        time.sleep(0.05)


@pytest.mark.slow
def test_they_match_one_process_which_goes_on_from_their_checkpoint(tiny_table):
    with two_hosts("train.steps=20", "run_dir=not_written") as children:
        first, second = (child.communicate(timeout=200)[0] for child in children)
    assert [child.returncode for child in children] == [0, 0], first + second
    assert "4 x cpu on 2 hosts" in first
    assert "accuracy" not in second
    assert not Path("not_written").exists()
    theirs = json.loads(Path("run/result.json").read_text())
    for steps in (20, 30):
        alone = run(make_job(f"{RECIPE} train.steps={steps} run_dir=alone"))
        result = run(make_job(f"{RECIPE} train.steps={steps} run_dir=run"))
        assert result.loss == pytest.approx(alone.loss, rel=1e-4)
        assert relative_error(stored_run("run")["state"], stored_run("alone")["state"]) < 1e-4
    assert (theirs["examples"], result.resumed_from) == (1000, 20)


@pytest.mark.slow
def test_a_host_that_dies_ends_the_other_and_a_signal_to_one_saves_both(tiny_table):
    with two_hosts("train.epochs=9999") as (first, second):
        wait_for_a_checkpoint(first)
        second.kill()
        # Ours if the connection breaks, and JAX's if the heartbeats stop first.
        assert re.search(
            "Another host has stopped|another task died", first.communicate(timeout=60)[0]
        )
        assert first.returncode
    with two_hosts("train.epochs=9999") as (first, second):
        assert (
            next(line for line in first.stdout if line.startswith(("resumed", "error")))[0] == "r"
        )
        next(line for line in first.stdout if line.startswith("epoch"))
        second.send_signal(signal.SIGTERM)
        assert "Saved at step" in first.stdout.read()
        assert [child.wait(90) for child in (first, second)] == [143, 143]


def test_each_host_reads_only_its_share(monkeypatch):
    job, read = make_job("train.batch_size=8 parallel.devices=2"), []
    monkeypatch.setattr(feed, "RESIDENT_BYTES", 0)
    monkeypatch.setattr(feed, "DISPATCH_STEPS", 1)
    monkeypatch.setattr(Split, "batch", lambda _, numbers: read.append(numbers) or numbers)
    list(feed.Feed(job).stacks(0, 1))
    vars(job)["layout"] = Layout.data_parallel(Devices(job.devices.members, 1, 2), job.network)
    list(feed.Feed(job).stacks(0, 1))
    assert read[1].ravel().tolist() == read[0].ravel().tolist()[4:]


@pytest.mark.parametrize(
    ("visible", "tasks", "expected"),
    [("0,1,2,3", 2, [0, 1, 2, 3]), ("0,1,2,3", 4, [2, 3]), ("5", 8, [0]), ("", 4, None)],
)
def test_under_slurm_a_task_takes_its_share_of_the_gpus(visible, tasks, expected, monkeypatch):
    asked = {}
    monkeypatch.setattr("jax.distributed.initialize", lambda *_, **options: asked.update(options))
    settings = compose(["parallel=slurm"]).parallel
    with pytest.raises(UserError, match="started by srun"):
        hosts.join(settings)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    own = {"STEP_NODELIST": "a,b", "STEP_NUM_NODES": 2, "NTASKS": tasks, "LOCALID": tasks // 2 - 1}
    for key, value in own.items():
        monkeypatch.setenv(f"SLURM_{key}", str(value))
    hosts.join(settings)
    assert (asked["local_device_ids"], asked["cluster_detection_method"]) == (expected, "slurm")
