"""The real VGG-16, which these tests download from the Hugging Face hub (553 MB)."""

import os

import numpy as np
import pytest
import safetensors.numpy

import classicnets
from classicnets.interop import hubs

VGG16 = "hf://timm/vgg16.tv_in1k"
TIMMS_HEAD = {"pre_logits.fc1": "classifier.0", "pre_logits.fc2": "classifier.3"}
TIMMS_HEAD |= {"head.fc": "classifier.6"}

pytestmark = [
    pytest.mark.slow,
    pytest.mark.long,
    pytest.mark.skipif(
        "CLASSICNETS_TEST_HUB" not in os.environ,
        reason="CLASSICNETS_TEST_HUB does not allow the download",
    ),
]


def test_its_top_class_is_pytorchs_from_the_files(
    real_data, torch, torchvision_like, torchvisions_input
):
    predictions = classicnets.load(VGG16).predict(real_data / "flowers" / "val")
    peer = torchvision_like("vgg16")
    for key, array in safetensors.numpy.load_file(hubs.download(VGG16)).items():
        layer, _, role = key.rpartition(".")
        weight = peer.get_parameter(f"{TIMMS_HEAD.get(layer, layer)}.{role}")
        weight.copy_(torch.from_numpy(array).reshape(weight.shape))
    same = [each.index == peer(torchvisions_input(each.path)).argmax() for each in predictions]
    assert len(same) == 150
    assert np.mean(same) >= 0.99
    assert np.mean([each.label == "daisy" for each in predictions if "daisy" in each.path]) > 0.7


def test_fine_tuning_it_on_flowers_reaches_85_percent(real_data):
    result = classicnets.train({"data.path": real_data / "flowers"}, data="folder", weights=VGG16)
    assert result.examples == 150
    assert result.accuracy >= 0.85
