"""A network with its weights, preprocessing and class names, and the file that holds them."""

import functools
import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import jax
import numpy as np
import safetensors.numpy
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Array, Float, UInt8

from classicnets.data.photos.decoding import Decoding
from classicnets.data.preprocessing import Images, Preprocessing
from classicnets.errors import UserError, require
from classicnets.layers.network import Network, Params
from classicnets.layers.table import from_table, to_table
from classicnets.ops.compute import Compute

FORMAT_VERSION = 1
WEIGHTS_FILE = "weights.safetensors"
BATCH_SIZE = 32


@dataclass(frozen=True, eq=False)
class Classifier:
    network: Network
    params: Params
    preprocessing: Preprocessing
    class_names: tuple[str, ...]

    def probabilities(
        self, images: UInt8[np.ndarray, "image height width channel"]
    ) -> Float[np.ndarray, "image classes"]:
        """The softmax for each of a stack of grey or RGB images, which may be of any one size."""
        images = np.asarray(images)
        require(
            images.dtype == np.uint8 and images.shape[3:] in [(1,), (3,)] and images.size,
            "Images must be a uint8 array of shape (images, height, width, 1 or 3), "
            f"not {images.dtype} of shape {images.shape}.",
        )
        size = min(len(images), BATCH_SIZE)
        # The last batch is filled up from the start, so that one compiled shape serves.
        batches = (
            images.take(range(start, start + size), axis=0, mode="wrap")
            for start in range(0, len(images), size)
        )
        return np.concatenate([self._softmax(batch) for batch in batches])[: len(images)]

    @functools.cached_property
    def _softmax(self) -> Callable[[np.ndarray], Array]:
        compute = Compute.for_device(jax.local_devices()[0])

        @jax.jit
        def softmax(params: Params, images: Images) -> Array:
            return jax.nn.softmax(self.network.apply(params, self.preprocessing(images), compute))

        return functools.partial(softmax, jax.device_put(self.params))

    def save(self, path: str | os.PathLike[str]) -> None:
        description = {
            "format_version": FORMAT_VERSION,
            "layers": to_table(self.network),
            "preprocessing": asdict(self.preprocessing),
            "class_names": self.class_names,
        }
        arrays = flatten_dict(jax.tree.map(np.ascontiguousarray, self.params), sep="/")
        metadata = {key: json.dumps(value) for key, value in description.items()}
        Path(path).write_bytes(safetensors.numpy.save(arrays, metadata))

    @classmethod
    def load(cls, weights: str | os.PathLike[str]) -> "Classifier":
        """Open a weights file, or the one in a run folder."""
        path = Path(weights).expanduser()
        path = path / WEIGHTS_FILE if path.is_dir() else path
        require(path.is_file(), f"{path} does not exist. Name a finished run or a weights file.")
        try:
            return cls._read(path)
        except (UserError, safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise UserError(f"Cannot open {path}: {error}.") from None

    @classmethod
    def _read(cls, path: Path) -> "Classifier":
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            require("format_version" in metadata, "classicnets did not write it")
            require(
                metadata["format_version"] == str(FORMAT_VERSION),
                f"its format, version {metadata['format_version']}, needs a newer classicnets",
            )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        network = from_table(json.loads(metadata["layers"]))
        steps = json.loads(metadata["preprocessing"])
        preprocessing = Preprocessing(
            steps["size"],
            steps["resize"],
            tuple(steps["mean"]),
            tuple(steps["scale"]),
            Decoding(**steps.get("decoding", {})),
        )
        expected = flatten_dict(network.param_shapes(preprocessing.shape), sep="/")
        for name, array in expected.items():
            fits = name in arrays and arrays[name].shape == array.shape
            require(fits, f"its layer table needs an array {name} of shape {array.shape}")
        names = tuple(json.loads(metadata["class_names"]))
        return cls(network, unflatten_dict(arrays, sep="/"), preprocessing, names)
