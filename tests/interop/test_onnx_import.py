"""The model zoo's real graph, which the onnx package carries, with random weights."""

from pathlib import Path

import numpy as np
import pytest

import classicnets
from classicnets import UserError
from tests.helpers import normal, picture, relative_error

pytestmark = pytest.mark.slow


@pytest.fixture
def onnx():
    return pytest.importorskip("onnx")


def graph_named(onnx, name):
    return Path(onnx.__file__).parent / f"backend/test/data/light/light_{name}.onnx"


def test_bvlc_alexnet_agrees_with_onnx_runtime(onnx):
    runtime = pytest.importorskip("onnxruntime")
    model = onnx.load(graph_named(onnx, "bvlc_alexnet"))
    graph, model.ir_version = model.graph, 4
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        (stored,) = (tensor for tensor in graph.initializer if tensor.name == node.input[0])
        shape = onnx.numpy_helper.to_array(stored).tolist()
        gain = 0.01 if node.output[0].startswith("fc8") else 1.4  # large, so that LRN counts
        weights = np.float32(normal(*shape) * gain / np.sqrt(np.prod(shape[1:])))
        graph.initializer.remove(stored)
        graph.initializer.append(onnx.numpy_helper.from_array(weights, node.output[0]))
        graph.node.remove(node)
    del graph.input[1:]
    onnx.save(model, "bvlcalexnet.onnx")

    image = np.asarray(picture(0, 256, 256))
    bgr = np.float32(image[16:240, 16:240, ::-1] - (104, 117, 123)).transpose(2, 0, 1)[None]
    (expected,) = runtime.InferenceSession("bvlcalexnet.onnx").run(None, {"data_0": bgr})
    assert expected.max() > 2 * expected.min()
    classifier = classicnets.load("bvlcalexnet.onnx")
    assert relative_error(classifier.probabilities(image), expected) < 1e-4
    assert classifier.class_names[1] == "goldfish"


def test_another_graph_and_a_damaged_file_are_refused(onnx):
    with pytest.raises(UserError, match="not the BVLC AlexNet: conv1 is"):
        classicnets.load(graph_named(onnx, "resnet50"))
    Path("half.onnx").write_bytes(graph_named(onnx, "bvlc_alexnet").read_bytes()[:999])
    with pytest.raises(UserError, match="cut off"):
        classicnets.load("half.onnx")
