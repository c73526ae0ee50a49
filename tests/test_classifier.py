import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import classicnets
from classicnets import UserError

STORED = Path(__file__).parent / "fixtures" / "weights-v1.safetensors"


def rewritten(change):
    with safetensors.safe_open(STORED, "numpy") as file:
        metadata = file.metadata()
    arrays = safetensors.numpy.load_file(STORED)
    change(arrays, metadata)
    return safetensors.numpy.save(arrays, metadata)


def test_version_1_opens_whole():
    classifier = classicnets.load(STORED)
    assert classifier.class_names == ("dark", "clair é")
    # Each layer maps a flat image to a flat map, so that this can be followed by hand:
    # (120 - 100) / 10 = 2; conv 9 x 0.5 x 2 + 1 = 10; LRN 10 / (1 + 0.03 x 100)^0.5 = 5;
    # dropout halves it; the logits are -2.5 and 2.5 - 4.
    probabilities = classifier.probabilities(np.full((1, 6, 9, 3), 120, np.uint8))
    np.testing.assert_allclose(probabilities, [[1 / (1 + np.e), 1 / (1 + 1 / np.e)]], rtol=1e-4)


def test_saving_and_loading_changes_nothing():
    original = classicnets.load(STORED)
    original.save("copy.safetensors")
    copy = classicnets.load("copy.safetensors")
    assert (copy.network.layers, copy.preprocessing) == (
        original.network.layers,
        original.preprocessing,
    )
    np.testing.assert_equal(copy.params, original.params)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: STORED.read_bytes()[:-3], "Cannot open weights"),
        (lambda: safetensors.numpy.save({"a": np.zeros(1)}), "classicnets did not write it"),
        (lambda: rewritten(lambda _, m: m.update(format_version="2")), "needs a newer classicnets"),
        (lambda: rewritten(lambda arrays, _: arrays.pop("conv/bias")), "conv/bias"),
        (
            lambda: rewritten(
                lambda _, m: m.update(layers=json.dumps([{"name": "a", "type": "os.system"}]))
            ),
            "unknown type os.system",
        ),
    ],
)
def test_a_file_that_is_not_whole_and_ours_is_refused(content, message):
    Path("weights").write_bytes(content())
    with pytest.raises(UserError, match=message):
        classicnets.load("weights")


def test_an_unfinished_run_has_no_weights(tmp_path):
    with pytest.raises(UserError, match="Name a finished run"):
        classicnets.load(tmp_path)


@pytest.mark.parametrize("images", [np.zeros((1, 4, 4, 1)), np.zeros((2, 3, 4, 4), np.uint8)])
def test_images_of_another_type_or_shape_are_refused(images):
    with pytest.raises(UserError, match="uint8 array of shape"):
        classicnets.load(STORED).probabilities(images)
