"""From uint8 images to a network's input. This is stored with the weights."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8

from classicnets.data.colours import Colours, channel_map
from classicnets.data.photos.decoding import Decoding, Frame, central_square
from classicnets.data.resampling import Levels, Pairs, resample
from classicnets.settings import Pixels

Images = UInt8[Array, "batch height width channel"]
Inputs = Float[Array, "batch size size channel"]


@dataclass(frozen=True)
class Preprocessing:
    """Scale the short side to `resize`, crop `size`, subtract `mean` and divide by `scale`."""

    size: int
    resize: int
    mean: tuple[float, ...]
    scale: tuple[float, ...]
    decoding: Decoding = Decoding()  # noqa: RUF009

    @classmethod
    def fit(cls, size: int, resize: int, pixels: Pixels, colours: Colours) -> Preprocessing:
        ones = np.ones_like(colours.mean)
        if pixels is Pixels.lenet5:  # black is -0.1, and white 1.175
            return cls(size, resize, (20.0,) * len(ones), (200.0,) * len(ones))
        scale = {Pixels.raw: ones, Pixels.unit: 255 * ones, Pixels.standard: colours.std}[pixels]
        return cls(size, resize, tuple(colours.mean.tolist()), tuple(scale.tolist()))

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.size, self.size, len(self.mean)

    @property
    def frame(self) -> Frame:
        """What the centre crop needs of a photo."""
        return Frame(self.resize, len(self.mean))

    def __call__(self, images: Images, extents: Pairs | None = None) -> Inputs:
        """The centre crop, for evaluation and prediction."""
        return self.normalize(self.convert(centre(self.square(images, extents), self.size)))

    def square(self, images: Images, extents: Pairs | None = None) -> Levels:
        """The central `resize` x `resize` of the images, once their short side is that long."""
        if extents is not None:
            scaled = extents * self.resize // extents.min(axis=1, keepdims=True)
            corners, step = jnp.round((scaled - self.resize) / 2), extents / scaled
            return resample(images, extents, corners * step, self.resize * step, self.resize)
        batch, height, width, channels = images.shape
        if min(height, width) != self.resize:
            sides, _ = central_square(height, width, self.resize)
            images = jax.image.resize(jnp.float32(images), (batch, *sides, channels), "bilinear")
        return centre(images, self.resize)

    def convert(self, images: Levels) -> Inputs:
        """Grey levels as floats, in the network's channel count."""
        levels = images.astype(jnp.float32)
        if images.shape[-1] == len(self.mean):
            return levels
        # Not a matrix product, which a GPU would round to 10 bits.
        weights = np.float32(channel_map(images.shape[-1], len(self.mean)))
        return (levels[..., None] * weights).sum(axis=-2)

    def normalize(self, levels: Inputs) -> Inputs:
        return (levels - np.array(self.mean, np.float32)) / np.array(self.scale, np.float32)


def centre(images: Levels, size: int) -> Levels:
    top, left = (round((side - size) / 2) for side in images.shape[1:3])
    return images[:, top : top + size, left : left + size]
