"""From the channels-first arrays of PyTorch, Caffe and ONNX to ours."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np

from classicnets.errors import require
from classicnets.layers import Conv, Dense
from classicnets.layers.base import Shape, format_shape
from classicnets.layers.network import Network, Params


def convert_params(
    network: Network, shape: Shape, theirs: Mapping[str, Mapping[str, np.ndarray]]
) -> Params:
    """`theirs` is by our layers' names and roles. Whatever does not fit is named."""
    wanted, params, misfits = network.param_shapes(shape), {}, []
    for name, layer, inputs, _ in network.walk(shape):
        arrays = {role: np.asarray(x, np.float32) for role, x in theirs.get(name, {}).items()}
        if (kernel := arrays.get("kernel")) is not None:
            if isinstance(layer, Conv) and kernel.ndim == 4:
                arrays["kernel"] = _moved(kernel, (2, 3, 1, 0))
            elif isinstance(layer, Dense) and kernel[0].size == np.prod(inputs):
                # They flatten a map channel first, and we channel last.
                maps = kernel.reshape(len(kernel), inputs[-1], -1)
                arrays["kernel"] = _moved(maps, (2, 1, 0)).reshape(-1, len(kernel))
        for role, array in wanted.get(name, {}).items():
            if role not in arrays:
                misfits.append(f"{name} has no {role}")
            elif arrays[role].shape != array.shape:
                found, needed = map(format_shape, (arrays[role].shape, array.shape))
                misfits.append(f"{name}'s {role} is {found}, not {needed}")
        if name in wanted:
            params[name] = arrays
    require(not misfits, "; ".join(misfits))
    return params


def _moved(array: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    """XLA transposes in blocks, several times as fast as NumPy."""
    return np.asarray(_transpose(array, axes))


_transpose = jax.jit(jnp.transpose, static_argnums=1)
