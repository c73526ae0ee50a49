import sys
from pathlib import Path

import flax.linen as nn
import numpy as np
import pytest

import classicnets
from classicnets import UserError
from classicnets.commands.main import main
from classicnets.layers import Conv, Dense, Network
from tests.helpers import make_job

TABLE = """\
conv: {type: Conv, features: 16, kernel: 5, stride: 2, std: 1e-1}
bn: BatchNorm
relu: relu
conv2: {type: Conv, features: 32, kernel: 3, stride: 2}
relu2: Relu
pool: GlobalAvgPool
output: {type: Dense, features: classes}
"""
SHORT = {"train.steps": 150, "train.batch_size": 32, "model.size": 16}


class Mine(nn.Module):
    @nn.compact
    def __call__(self, x, train):
        x = nn.BatchNorm(use_running_average=not train, momentum=0.9)(nn.Conv(4, (3, 3))(x))
        return nn.Dropout(0.1, deterministic=not train)(nn.relu(x))


def score_again(result, **options):
    return classicnets.evaluate(weights=result.run_dir, **options).loss


def test_a_table_trains_and_its_weights_need_no_table():
    Path("my net.yaml").write_bytes(TABLE.replace("\n", "\r\n").encode("utf-8-sig"))
    result = classicnets.train(SHORT | {"model.table": "my net.yaml"})
    Path("my net.yaml").unlink()
    assert result.accuracy > 0.4
    assert score_again(result) == pytest.approx(result.loss, rel=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("kernel: 3", "kernel: 15", "conv2 gets a 14x14 map for its 15x15 window"),
        ("kernel: 3", "kernal: 3", "layer conv2: .*'kernal'. Did you mean kernel"),
        ("kernel: 3, ", "", "layer conv2 needs kernel"),
        ("kernel: 3", "kernel: 0", "conv2 cannot have kernel: 0"),
        ("kernel: 3", "kernel: three", "conv2 cannot have kernel: 'three'"),
        ("bn: BatchNorm", "bn: os.system", "unknown type os.system"),
        ("bn: BatchNorm", "bn: !!python/name:os.system ''", "constructor"),
        ("bn: BatchNorm", "bn: {type: Dense, features: 3}", "conv2 needs maps"),
        ("relu2:", "relu:", "duplicate key relu"),
        ("features: classes", "features: 7", "output, gives 7 values for 10 classes"),
        ("kernel: 3", "kernel: 3, 1", "no argument '1'"),
        ("kernel: 3", "kernel: 3, pad: same", "takes one whole number or a list"),
        (TABLE, "5", "a line a layer"),
        (TABLE, "", "a line a layer"),
    ],
)
def test_summary_names_the_layer_that_is_wrong(old, new, message):
    Path("net.yaml").write_text(TABLE.replace(old, new))
    with pytest.raises(UserError, match=message):
        classicnets.summary({"model.table": "net.yaml"})


def test_a_flax_module_trains_and_must_be_supplied_again():
    result = classicnets.train(SHORT | {"parallel.devices": 2}, model=Mine())
    assert result.accuracy > 0.6
    with pytest.raises(UserError, match="network is your own module Mine"):
        classicnets.load(result.run_dir)
    with pytest.raises(UserError, match="class Mine, not Dense"):
        classicnets.load(result.run_dir, {"network": nn.Dense(3)})
    assert score_again(result, modules={"network": Mine()}) == pytest.approx(result.loss, rel=1e-4)
    stored = classicnets.load(result.run_dir, {"network": Mine()}).params["network"]
    assert np.any(stored["batch_stats/module/BatchNorm_0/mean"])


def test_a_module_sees_channels_last_among_our_layers():
    network = Network({"conv": Conv(5, 3), "mine": nn.Dense(2), "output": Dense(10)})
    assert "30x30x2" in classicnets.summary(model=network)
    assert classicnets.train({"train.steps": 2}, model=network).loss < 10


def test_the_command_finds_a_module_in_the_working_folder(capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    Path("my_blocks.py").write_text("import flax.linen as nn\nwide = nn.Dense(77)")
    Path("net.yaml").write_text("block: Module\noutput: {type: Dense, features: classes}")
    assert main(["summary", "model.table=net.yaml", "modules.block=my_blocks.wide"]) == 0
    assert "32x32x77" in capsys.readouterr().out
    with pytest.raises(UserError, match=r"Cannot make modules\.block"):
        make_job("modules.block=my_blocks.narrow")


@pytest.mark.parametrize(
    ("model", "modules", "message"),
    [
        (nn.Conv(4, (3, 3), feature_group_count=2), None, "network fails on a 32x32x3 input"),
        (nn.Sequential([nn.Dropout(0.5, deterministic=False)]), None, "outside training"),
        (nn.BatchNorm(use_running_average=False), None, "outside training"),
        (Mine, None, "must be an instance"),
        ("lenet", {"mine": Mine()}, "mine, which the model lacks"),
    ],
)
def test_a_module_that_cannot_serve_is_named(model, modules, message):
    with pytest.raises(UserError, match=message):
        classicnets.summary(model=model, modules=modules)
