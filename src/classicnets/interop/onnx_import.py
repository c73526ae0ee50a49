"""The BVLC AlexNet of the ONNX model zoo."""

import importlib.util
import itertools
from pathlib import Path
from typing import Any

from classicnets.classifier import Classifier
from classicnets.data.preprocessing import Preprocessing
from classicnets.errors import UserError, require
from classicnets.interop.layout import convert_params
from classicnets.interop.pytorch import class_names
from classicnets.layers import Conv, Dense, Dropout, Layer, Lrn, MaxPool, Network, Relu
from classicnets.models.alexnet import alexnet

# Caffe's usual mean, on the 0 to 255 scale, here as RGB. The graph itself takes BGR.
MEAN, RESIZE = (123.0, 117.0, 104.0), 256
OPERATORS = {Lrn: "LRN", Dense: "Gemm"}  # the others have our names


def read(path: Path) -> Classifier:
    require(
        importlib.util.find_spec("onnx"),
        "reading it needs ONNX: in classicnets' folder, pip install '.[onnx]'",
    )
    import onnx
    from google.protobuf.message import DecodeError

    try:
        graph = onnx.load(path, load_external_data=False).graph
    except DecodeError:
        raise UserError("it is cut off, or is no ONNX file") from None
    stored = {tensor.name: tensor for tensor in graph.initializer if not tensor.external_data}
    nodes = [node for node in graph.node if node.op_type not in ("Reshape", "Flatten", "Softmax")]
    table, arrays = {}, {}
    for row, node in itertools.zip_longest(alexnet(1000).layers.items(), nodes):
        require(row, "it is not the BVLC AlexNet: it goes on after fc8")
        name, wanted = row[0], OPERATORS.get(type(row[1]), type(row[1]).__name__)
        found = node.op_type if node else "missing"
        require(found == wanted, f"it is not the BVLC AlexNet: {name} is {found}, not {wanted}")
        options = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        if wanted in ("Conv", "Gemm"):
            require(
                len(node.input) == 3 and set(node.input[1:]) <= set(stored),
                f"it does not hold {name}'s weights",
            )
            kernel, bias = (onnx.numpy_helper.to_array(stored[key]) for key in node.input[1:])
            kernel = kernel.T if wanted == "Gemm" and not options.get("transB") else kernel
            arrays[name] = {"kernel": kernel[:, ::-1] if name == "conv1" else kernel, "bias": bias}
            options["features"] = len(kernel)
        table[name] = _layer(name, wanted, options)
    (pixels,) = (value for value in graph.input if value.name not in stored)
    size = pixels.type.tensor_type.shape.dim[-1].dim_value
    network = Network(table)
    preprocessing = Preprocessing(size, max(size, RESIZE), MEAN, (1.0,) * 3)
    params = convert_params(network, preprocessing.shape, arrays)
    return Classifier(network, params, preprocessing, class_names(len(arrays["fc8"]["bias"])))


def _layer(name: str, operator: str, options: dict[str, Any]) -> Layer:
    if operator in ("Conv", "MaxPool"):
        kernel, stride = options["kernel_shape"][0], options.get("strides", [1])[0]
        top, left, bottom, right = options.get("pads", [0] * 4)
        require(
            (top, bottom) == (left, right)
            and not options.get("ceil_mode")
            and options.get("auto_pad", b"NOTSET") == b"NOTSET",
            f"{name} is padded in a way that we do not read",
        )
        if operator == "MaxPool":
            return MaxPool(kernel, stride, (top, bottom))
        return Conv(options["features"], kernel, stride, (top, bottom), options.get("group", 1))
    if operator == "LRN":  # ONNX divides alpha by the size, and we do not
        size, alpha = options["size"], options.get("alpha", 1e-4)
        return Lrn(size, options.get("bias", 1.0), alpha / size, options.get("beta", 0.75))
    if operator == "Gemm":
        return Dense(options["features"])
    return Relu() if operator == "Relu" else Dropout(0.5, inverted=True)
