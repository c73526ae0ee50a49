"""A network with its weights, preprocessing and class names, and the file that holds them."""

import functools
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import flax.linen as nn
import jax
import numpy as np
import safetensors.numpy
from jaxtyping import Float

from classicnets.data.dataset import HeldOut
from classicnets.data.imagenet_classes import imagenet_names
from classicnets.data.photos.decoding import Decoding
from classicnets.data.preprocessing import Preprocessing
from classicnets.data.sources.listing import number_classes
from classicnets.errors import UserError, require, unknown
from classicnets.inference.features import Extractor, last_hidden, write_features
from classicnets.inference.inputs import Inputs, OnDamage, gather
from classicnets.inference.prediction import Prediction, predict_inputs, score_inputs
from classicnets.inference.protocols import Method, Scorer
from classicnets.inference.tables import write_predictions
from classicnets.layers.network import Network, Params
from classicnets.layers.table import from_table, to_table
from classicnets.ops.compute import Compute
from classicnets.outputs import FEATURES, PREDICTIONS, checked_output
from classicnets.settings import Protocol

FORMAT_VERSION = 1


class Predictor:
    """What one classifier and an ensemble of them both can do.

    `images` may be files, folders, patterns, Pillow images and uint8 arrays, alone or in a list.
    """

    class_names: tuple[str, ...]
    held_out: HeldOut | None

    def scorers(self, method: Method, compute: Compute | None = None) -> list[Scorer]:
        raise NotImplementedError

    def probabilities(
        self, images: Inputs, protocol: str = "centre", scales: Sequence[int] = ()
    ) -> Float[np.ndarray, "image classes"]:
        scored = score_inputs(self.scorers(_method(protocol, scales)), gather(images), None)
        return np.exp([logs for _, logs in scored])

    def predict(
        self, images: Inputs, top: int = 5, protocol: str = "centre", scales: Sequence[int] = ()
    ) -> list[Prediction]:
        return list(self.stream(images, top, self.scorers(_method(protocol, scales))))

    def stream(
        self,
        images: Inputs,
        top: int = 5,
        scorers: Sequence[Scorer] = (),
        on_damage: OnDamage = None,
    ) -> Iterator[Prediction]:
        """Predictions as they come. Given `on_damage`, files that cannot be read go to it."""
        scorers = scorers or self.scorers(Method())
        return predict_inputs(scorers, gather(images), self.class_names, top, on_damage)

    def save_predictions(
        self,
        images: Inputs,
        output: str | os.PathLike[str],
        top: int = 5,
        on_damage: OnDamage = None,
    ) -> None:
        """As CSV or JSON Lines."""
        path = checked_output(output, PREDICTIONS)
        predictions = self.stream(images, top, on_damage=on_damage)
        write_predictions(predictions, path, min(top, len(self.class_names)))

    def class_numbers(self, names: Iterable[str]) -> dict[str, int]:
        """The output for each of `names` that has one. A WordNet id counts as its ImageNet name."""
        names, english = list(names), imagenet_names()
        named = number_classes(
            (english.get(n, n) for n in names), [english.get(n, n) for n in self.class_names]
        )
        return {name: named[key] for name in names if (key := english.get(name, name)) in named}


@dataclass(frozen=True, eq=False)
class Ensemble(Predictor):
    """Averages its members' probabilities. Each sees the images in its own way."""

    members: Sequence[Classifier]
    class_names: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        first, *others = self.members
        object.__setattr__(self, "class_names", first.class_names)
        object.__setattr__(self, "held_out", first.held_out)
        require(
            all(first.has_classes(other.class_names) for other in others),
            "The networks of an ensemble must have the same classes, in the same order.",
        )

    def scorers(self, method: Method, compute: Compute | None = None) -> list[Scorer]:
        return [scorer for member in self.members for scorer in member.scorers(method, compute)]


@dataclass(frozen=True, eq=False)
class Classifier(Predictor):
    network: Network
    params: Params = field(repr=False)
    preprocessing: Preprocessing
    class_names: tuple[str, ...] = field(repr=False)
    held_out: HeldOut | None = field(default=None, repr=False)
    _scorers: dict[tuple[Method, Compute], Scorer] = field(
        default_factory=dict, init=False, repr=False
    )
    _extractors: dict[tuple[str, Compute], Extractor] = field(
        default_factory=dict, init=False, repr=False
    )

    def features(self, images: Inputs, layer: str | None = None) -> Float[np.ndarray, "image ..."]:
        """A layer's activations; by default those of the last hidden one."""
        return np.concatenate([rows for _, rows in self.extractor(layer).stream(gather(images))])

    def save_features(
        self,
        images: Inputs,
        output: str | os.PathLike[str],
        layer: str | None = None,
        on_damage: OnDamage = None,
    ) -> None:
        path = checked_output(output, FEATURES)
        write_features(self.extractor(layer), gather(images), path, on_damage)

    def extractor(self, layer: str | None, compute: Compute | None = None) -> Extractor:
        require(isinstance(layer, str | None), f"layer must be one layer's name, not {layer!r}.")
        layer = layer or last_hidden(self.network, self.params)
        key = layer, compute or Compute.for_device(jax.local_devices()[0])
        if key not in self._extractors:
            self._extractors[key] = Extractor(
                self.network, self.on_device, self.preprocessing, *key
            )
        return self._extractors[key]

    def scorers(self, method: Method, compute: Compute | None = None) -> list[Scorer]:
        key = method, compute or Compute.for_device(jax.local_devices()[0])
        if key not in self._scorers:
            self._scorers[key] = Scorer(self.network, self.on_device, self.preprocessing, *key)
        return [self._scorers[key]]

    def has_classes(self, names: Sequence[str]) -> bool:
        numbers = self.class_numbers(names)
        return [numbers.get(name) for name in names] == list(range(len(self.class_names)))

    @functools.cached_property
    def on_device(self) -> Params:
        return jax.device_put(self.params)

    def arrays(self) -> dict[str, np.ndarray]:
        """The weights under their names in the file, such as conv1/kernel."""
        return _by_key(self.params)

    def save(self, path: str | os.PathLike[str]) -> None:
        description = {
            "format_version": FORMAT_VERSION,
            "layers": to_table(self.network),
            "preprocessing": asdict(self.preprocessing),
            "class_names": self.class_names,
            "held_out": self.held_out and self.held_out._asdict(),
        }
        arrays = {key: np.asarray(array, order="C") for key, array in self.arrays().items()}
        metadata = {key: json.dumps(value) for key, value in description.items()}
        content = memoryview(safetensors.numpy.save(arrays, metadata))
        # safetensors orders the metadata at random, and equal weights should be equal files.
        end = 8 + int.from_bytes(content[:8], "little")
        header = json.dumps(json.loads(bytes(content[8:end])), sort_keys=True).encode()
        header += b" " * (-len(header) % 8)
        with open(path, "wb") as file:
            file.writelines([len(header).to_bytes(8, "little"), header, content[end:]])

    @classmethod
    def read(cls, path: Path, modules: Mapping[str, nn.Module] | None = None) -> Classifier:
        """Open a weights file of ours."""
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata()
            require(
                metadata["format_version"] == str(FORMAT_VERSION),
                f"its format, version {metadata['format_version']}, needs a newer classicnets",
            )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        network = from_table(json.loads(metadata["layers"]), modules)
        steps = json.loads(metadata["preprocessing"])
        colours = tuple(steps["mean"]), tuple(steps["scale"])
        preprocessing = Preprocessing(
            steps["size"], steps["resize"], *colours, Decoding(**steps["decoding"])
        )
        wanted = network.param_shapes(preprocessing.shape)
        for key, array in _by_key(wanted).items():
            if key not in arrays or arrays[key].shape != array.shape:
                raise UserError(f"its layer table needs an array {key} of shape {array.shape}")
        params = {
            name: {role: arrays[f"{name}/{role}"] for role in wanted[name]} for name in wanted
        }
        names, held = (
            json.loads(metadata["class_names"]),
            json.loads(metadata.get("held_out", "null")),
        )
        return cls(network, params, preprocessing, tuple(names), held and HeldOut(**held))


def _by_key(params: Params) -> dict[str, np.ndarray]:
    return {f"{name}/{role}": x for name, arrays in params.items() for role, x in arrays.items()}


def _method(protocol: str, scales: Sequence[int]) -> Method:
    require(protocol in Protocol.__members__, unknown("protocol", protocol, Protocol))
    return Method(Protocol(protocol), tuple(scales))
