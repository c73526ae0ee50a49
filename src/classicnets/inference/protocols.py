"""The ways of looking at an image: one crop, ten, or all of it at one scale or several."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from PIL import Image

from classicnets.data.photos.decoding import Frame, Picture
from classicnets.data.preprocessing import Images, Preprocessing, centre
from classicnets.errors import require
from classicnets.inference.batches import Batched, largest_batch
from classicnets.layers import Dense, GlobalAvgPool, Local, Module
from classicnets.layers.network import Network, Params
from classicnets.ops.compute import Compute
from classicnets.pictures import to_pillow
from classicnets.settings import MAX_SIZE, Protocol

LogProbabilities = Float[np.ndarray, "image classes"]
MAX_DENSE_BATCH = 2
MAX_ASPECT = 3


@dataclass(frozen=True)
class Method:
    """A protocol. A dense one's `scales` are short sides in pixels."""

    protocol: Protocol = Protocol.centre
    scales: tuple[int, ...] = ()

    @property
    def is_dense(self) -> bool:
        return self.protocol in (Protocol.dense, Protocol.multi_scale)

    def __str__(self) -> str:
        if self.is_dense:
            return f"dense at {', '.join(map(str, self.scales))} pixels, with mirrors"
        return "centre crop" if self.protocol is Protocol.centre else "ten crops"

    def resolved(self, preprocessing: Preprocessing) -> Method:
        """By default the weights' own scale; or, as in the VGG paper, 32 less and more as well."""
        require(self.is_dense or not self.scales, "scales needs protocol=dense or multi_scale.")
        size, resize = preprocessing.size, preprocessing.resize
        step = resize - size or max(1, size // 7)
        usual = {"dense": [resize], "multi_scale": [size, size + step, size + 2 * step]}
        scales = tuple(self.scales or usual.get(self.protocol, ()))
        require(
            all(size <= scale <= MAX_SIZE for scale in scales),
            f"scales must be from the network's input size, {size}, to {MAX_SIZE}.",
        )
        return Method(self.protocol, scales)


class Scorer:
    """One network under one protocol. Each shape of input is compiled once."""

    def __init__(
        self,
        network: Network,
        params: Params,
        preprocessing: Preprocessing,
        method: Method,
        compute: Compute,
    ) -> None:
        self.method, self.preprocessing = method.resolved(preprocessing), preprocessing
        self._network = network
        views = 10 if method.protocol is Protocol.ten_crop else 1
        most = largest_batch(network, preprocessing.shape, views)
        self._in_batches = Batched(self._crops, params, compute, most)
        if method.is_dense:
            self._in_batches = Batched(self._dense, params, compute, MAX_DENSE_BATCH)
            self._trunk, self._head = _trunk_and_head(network)
            *_, (_, _, _, self._window) = self._trunk.walk(preprocessing.shape)
            windows = (getattr(layer, "window", None) for layer in self._trunk.layers.values())
            self._stride = math.prod(window.stride for window in windows if window)

    @property
    def frame(self) -> Frame:
        if not self.method.is_dense:
            return self.preprocessing.frame
        return Frame(2 * max(self.method.scales), self.preprocessing.frame.channels, whole=True)

    def __call__(self, pictures: Sequence[Picture], usual: int = 0) -> LogProbabilities:
        if not self.method.is_dense:
            return self._in_batches([picture.pixels for picture in pictures], usual)
        views = ([self._at_scale(p, scale) for p in pictures] for scale in self.method.scales)
        return mean_probability([self._in_batches(images) for images in views])

    def _crops(self, params: Params, images: Images, compute: Compute) -> Array:
        square, size = self.preprocessing.square(images), self.preprocessing.size
        views = [centre(square, size)]
        if self.method.protocol is Protocol.ten_crop:
            ends = slice(size), slice(-size, None)
            views += [square[:, rows, columns] for rows in ends for columns in ends]
            views += [view[:, :, ::-1] for view in views]
        outputs = self._network.apply(params, self._inputs(views), compute)
        return _mean_over_views(outputs, len(views))

    def _dense(self, params: Params, images: Images, compute: Compute) -> Array:
        """The head slides over the last map. Its outputs are averaged before the softmax."""
        maps = self._trunk.apply(params, self._inputs([images, images[:, :, ::-1]]), compute)
        side = self._window[0]
        if isinstance(next(iter(self._head.layers.values())), GlobalAvgPool):
            windows = [maps]
        else:
            places = np.ndindex(maps.shape[1] - side + 1, maps.shape[2] - side + 1)
            windows = [maps[:, top : top + side, left : left + side] for top, left in places]
        outputs = self._head.apply(params, jnp.concatenate(windows), compute)
        return _mean_over_views(outputs.reshape(len(windows), len(maps), -1).mean(axis=0), 2)

    def _inputs(self, views: list[Any]) -> Array:
        return self.preprocessing.normalize(self.preprocessing.convert(jnp.concatenate(views)))

    def _at_scale(self, picture: Picture, scale: int) -> np.ndarray:
        """The long side is trimmed evenly to whole strides, so that few shapes need compiling."""
        pixels, extent = picture
        sides = np.array(extent) * scale // min(extent)
        strides = (np.minimum(sides, MAX_ASPECT * scale) - scale) // self._stride
        kept = scale + strides * self._stride
        first = (sides - kept) // 2
        (top, left), (bottom, right) = np.array([first, first + kept]) * pixels.shape[:2] / sides
        image = to_pillow(pixels)
        size, box = (int(kept[1]), int(kept[0])), (left, top, right, bottom)
        return np.atleast_3d(np.asarray(image.resize(size, Image.Resampling.BILINEAR, box)))


def mean_probability(parts: Sequence[LogProbabilities]) -> LogProbabilities:
    return np.logaddexp.reduce(np.stack(parts), axis=0) - np.float32(math.log(len(parts)))


def _mean_over_views(outputs: Array, views: int) -> Array:
    each = jax.nn.log_softmax(outputs).reshape(views, -1, outputs.shape[1])
    return jax.nn.logsumexp(each, axis=0) - math.log(views)


def _trunk_and_head(network: Network) -> tuple[Network, Network]:
    """The head starts at the first layer that needs an input of one size."""
    kinds = Dense, Local, Module, GlobalAvgPool
    fixed = [isinstance(layer, kinds) for layer in network.layers.values()]
    require(
        True in fixed[1:] and not fixed[0],
        "Dense evaluation needs a network of our convolutions, followed by a head.",
    )
    return network.split(fixed.index(True))
