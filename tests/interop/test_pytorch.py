"""Random weights in the makers' formats."""

import hashlib
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import classicnets
from classicnets import UserError
from classicnets.data.imagenet_classes import imagenet_names
from classicnets.interop import hubs
from tests.helpers import picture, relative_error

slow = pytest.mark.slow


@pytest.fixture
def randomised(torch, torchvision_like):
    def build(name):
        torch.manual_seed(0)
        network = torchvision_like(name)
        for key, array in network.state_dict().items():
            if array.ndim > 1:
                torch.nn.init.kaiming_normal_(array)
            elif not key.endswith("tracked"):
                array.uniform_(-0.2, 0.2).add_(key.endswith(("weight", "var")))
        return network

    return build


@pytest.fixture
def assert_agrees(torchvisions_input):
    def check(classifier, network):
        picture(0, 256, 300).save("photo.png")
        logits = network(torchvisions_input("photo.png")).numpy()
        logs = np.log(classifier.probabilities("photo.png"))
        assert relative_error(logs - logs.mean(), logits - logits.mean()) < 1e-4

    return check


def test_imagenets_names_are_in_the_order_of_the_outputs():
    ids, names = list(imagenet_names()), list(imagenet_names().values())
    assert ids == sorted(ids)
    assert (len(set(names)), ids[65], names[65]) == (1000, "n01751748", "sea snake")


@slow
def test_a_short_name_downloads_once_and_checks(
    server, monkeypatch, torch, randomised, assert_agrees
):
    network = randomised("alexnet")
    # The oldest of the published files are in PyTorch's format from before 1.6.
    torch.save(network.state_dict(), "file", _use_new_zipfile_serialization=False)
    stem = "alexnet-owt-" + hashlib.sha256(Path("file").read_bytes()).hexdigest()[:8]
    monkeypatch.setattr(hubs, "TORCHVISION_URL", server.url)
    published = Path("file").rename(server.folder / f"{hubs.TORCHVISION_FILES['alexnet']}.pth")
    with pytest.raises(UserError, match="wrong checksum"):
        classicnets.load("torchvision://alexnet")

    published.rename(server.folder / f"{stem}.pth")
    monkeypatch.setitem(hubs.TORCHVISION_FILES, "alexnet", stem)
    for _ in range(2):
        classifier = classicnets.load("torchvision://alexnet")
    assert len(server.requests) == 2
    assert classifier.class_names[0] == "tench"
    assert_agrees(classifier, network)


@slow
def test_a_training_scripts_checkpoint_with_batch_norm(torch, randomised, assert_agrees):
    network = randomised("vgg11_bn")
    state = {f"module.{key}": array for key, array in network.state_dict().items()}
    torch.save({"epoch": 3, "state_dict": state}, "checkpoint.pth.tar")
    assert_agrees(classicnets.load("checkpoint.pth.tar"), network)


@slow
def test_timms_folder_brings_its_preprocessing_and_labels(randomised):
    arrays = {key: x.numpy() for key, x in randomised("alexnet").state_dict().items()}
    arrays |= {key: arrays[key][:2] for key in ("classifier.6.weight", "classifier.6.bias")}
    safetensors.numpy.save_file(arrays, "model.safetensors")
    config = {"label_names": ["no", "yes"], "pretrained_cfg": {"crop_pct": 1, "std": [1, 1, 1]}}
    Path("config.json").write_text(json.dumps(config))
    classifier = classicnets.load(".")
    assert classifier.class_names == ("no", "yes")
    assert (classifier.preprocessing.resize, classifier.preprocessing.scale[0]) == (224, 255)

    arrays["features.3.weight"] = np.zeros((192, 64, 3, 3), np.float32)
    del arrays["features.8.bias"]
    safetensors.numpy.save_file(arrays, "model.safetensors")
    with pytest.raises(
        UserError, match=r"conv2's kernel is 3x3x64x192, not 5x5.*conv4 has no bias"
    ):
        classicnets.load(".")


@slow
@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickle_runs_no_code(torch, zipped):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    torch.save({"features.0.weight": Trap()}, "trap.pth", _use_new_zipfile_serialization=zipped)
    with pytest.raises(UserError, match="could run code"):
        classicnets.load("trap.pth")
    assert not Path("sprung").exists()


def test_another_architecture_is_named_as_such():
    safetensors.numpy.save_file({"layer1.0.conv1.weight": np.zeros(1)}, "resnet.safetensors")
    with pytest.raises(UserError, match=r"no AlexNet or VGG.*layer1\.0\.conv1"):
        classicnets.load("resnet.safetensors")


def test_without_pytorch_nothing_is_downloaded(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setattr(hubs, "TORCHVISION_URL", server.url)
    with pytest.raises(UserError, match=r"pip install '\.\[torch\]'"):
        classicnets.load("torchvision://alexnet")
    assert not server.requests
