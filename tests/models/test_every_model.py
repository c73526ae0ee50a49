from pathlib import Path

import jax
import numpy as np
import optax
import pytest

from classicnets.training.trainer import Trainer
from tests.helpers import make_job, make_network, memorises, sample_of

ALEXNET = {"conv1": (55, 55, 96), "pool5": (6, 6, 256)}, "model.size=67 model.dropout=0"
VGG = (
    {"conv1_1": (224, 224, 64), "pool5": (7, 7, 512)},
    "model.size=32 model.head=small model.dropout=0",
)
# Classes, parameters, some layers' outputs, and what makes the network quick to train.
PAPERS = {
    "lenet": (10, 61_706, {"c1": (28, 28, 6), "s4": (5, 5, 16)}, ""),
    "lenet5": (10, 60_000, {"border": (32, 32, 1), "c3": (10, 10, 16), "f6": (84,)}, ""),
    "minimal": (10, 63_050, {"pool": (14, 14, 32)}, ""),
    # 4,864 + 102,464 + 36 x 32 x (577 + 289) + 11,530
    "cifar_net": (10, 1_116_490, {"pool1": (12, 12, 64), "local4": (6, 6, 32)}, ""),
    "alexnet": (1000, 60_965_224, *ALEXNET),
    "alexnet_paper": (1000, 60_965_224, *ALEXNET),
    "alexnet_2012": (1000, 60_965_224, *ALEXNET),
    "alexnet_caffe": (1000, 60_965_224, *ALEXNET),
    "alexnet_torchvision": (1000, 61_100_840, ALEXNET[0] | {"conv1": (55, 55, 64)}, ALEXNET[1]),
    "vgg11": (1000, 132_863_336, *VGG),
    "vgg11_lrn": (1000, 132_863_336, VGG[0] | {"norm1": (224, 224, 64)}, VGG[1]),
    "vgg13": (1000, 133_047_848, *VGG),
    "vgg16c": (1000, 133_638_952, *VGG),
    "vgg16": (1000, 138_357_544, *VGG),
    "vgg19": (1000, 143_667_240, *VGG),
}

# Of models that CI trains.
NEAR_TWINS = ("vgg11", "vgg11_lrn", "vgg13", "vgg16", "vgg19", "alexnet_caffe", "alexnet_paper")


def test_no_model_is_left_out():
    configs = {file.stem for file in Path(__file__).parents[2].glob("conf/model/*.yaml")}
    assert configs == {*PAPERS, "custom", "pretrained"}


@pytest.mark.parametrize("model", PAPERS)
def test_a_model_has_its_papers_shapes_and_count(model):
    classes, parameters, outputs, _ = PAPERS[model]
    network, shape = make_network(f"model={model}", classes)
    rows = network.rows(shape)
    assert sum(row.parameters for row in rows) == parameters
    assert {row.name: row.output for row in rows}.items() >= outputs.items()


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", [pytest.param(m, marks=[pytest.mark.long] * (m in NEAR_TWINS)) for m in PAPERS]
)
def test_a_model_has_a_gradient_for_each_parameter_and_memorises_a_batch(model):
    examples, small = 32 if model == "vgg19" else 8, PAPERS[model][-1]
    own = (
        "schedule=constant train.steps=5000"
        if model == "lenet5"
        else f"train.batch_size={examples}"
    )
    recipe = "optimizer.weight_decay=0 train.steps=600 schedule.warmup_steps=10"
    trainer = Trainer(make_job(f"model={model} {small} {recipe} {own}", sample_of(examples)))
    start = jax.tree.map(np.array, trainer.state.params)
    assert memorises(trainer)
    # With no decay, only its gradient moves a parameter.
    moves = optax.tree.sub(jax.device_get(trainer.state.params), start)
    for path, move in jax.tree.leaves_with_path(moves):
        assert np.isfinite(move).all() and move.any(), path  # noqa: PT018
