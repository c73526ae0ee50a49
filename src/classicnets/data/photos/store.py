"""Decoded images to train on, read from the cache or decoded anew for each batch."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from classicnets.cores import in_parallel
from classicnets.data.photos.cache import Cache
from classicnets.data.photos.decoding import DamagedImageError, Decoding, Frame, Picture, decode
from classicnets.data.photos.encoded import Encoded
from classicnets.errors import UserError


@dataclass(frozen=True, eq=False)
class Decoder:
    encoded: Encoded
    frame: Frame
    decoding: Decoding

    def __call__(self, number: int) -> Picture:
        try:
            with self.encoded.open(number) as file:
                return decode(file, self.frame, self.decoding)
        except (DamagedImageError, OSError) as error:
            problem = getattr(error, "strerror", None) or error
            raise DamagedImageError(f"{self.encoded.name(number)}: {problem}") from None


@dataclass(frozen=True, eq=False)
class Photos:
    """The images `rows` of a collection. Like an array it has a shape, and can be indexed."""

    decoder: Decoder
    index: np.ndarray
    cache: Cache | None
    canvas: tuple[int, int]
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, indices: np.ndarray | slice) -> Photos:
        return replace(self, rows=self.rows[indices])

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.rows.shape, *self.canvas, self.decoder.frame.channels)

    @functools.cached_property
    def entries(self) -> np.ndarray:
        return self.index[self.rows]

    def name(self, number: int) -> str:
        return self.decoder.encoded.name(self.rows[number])

    def load(self) -> np.ndarray:
        """Each image in the top left corner of the canvas."""
        frame, rows = self.decoder.frame, self.rows.ravel().tolist()
        images = _aligned((len(rows), *self.canvas, frame.channels), zeroed=frame.whole)
        if self.cache:
            sources: Iterable[np.ndarray] = (self.cache.pixels(row, frame.channels) for row in rows)
        else:
            sources = in_parallel(self._decode, rows)
        for image, pixels in zip(images, sources, strict=True):
            image[: pixels.shape[0], : pixels.shape[1]] = pixels
        if self.cache:
            self.cache.release()
        return images.reshape(self.shape)

    def _decode(self, row: int) -> np.ndarray:
        picture = self.decoder(row)
        if picture.extent != tuple(self.index[row]["extent"]):
            raise UserError(f"{self.decoder.encoded.name(row)} has changed during the run.")
        return picture.pixels


def _aligned(shape: tuple[int, ...], zeroed: bool) -> np.ndarray:
    """On a CPU, JAX takes an array without a copy if it starts on a 64-byte boundary."""
    size = int(np.prod(shape))
    buffer = (np.zeros if zeroed else np.empty)(size + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start + size].reshape(shape)
