"""Channels, and the statistics of a data set's colours."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, UInt8

LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601, as in Pillow
CHUNK_PIXELS = 2**20
GRID = 48


def channel_map(source: int, target: int) -> Float[np.ndarray, "source target"]:
    """The matrix that turns grey into RGB or RGB into grey."""
    if source == target:
        return np.eye(source)
    return np.ones((1, target)) if source == 1 else np.array(LUMA)[:, None]


def moments(image: UInt8[np.ndarray, "height width channel"]) -> tuple[np.ndarray, np.ndarray]:
    """The mean RGB colour and the mean products of its parts, over an even grid of pixels."""
    step = max(1, min(image.shape[:2]) // GRID)
    pixels = (
        image[step // 2 :: step, step // 2 :: step].astype(np.float32).reshape(-1, image.shape[2])
    )
    ones = np.ones(len(pixels), np.float32)
    # Grey broadcasts to RGB as it is.
    return ones @ pixels / len(pixels), pixels.T @ pixels / len(pixels)


@dataclass(frozen=True)
class Colours:
    """The mean and covariance of all pixels, in grey levels from 0 to 255."""

    mean: Float[np.ndarray, " channel"]
    covariance: Float[np.ndarray, "channel channel"]

    @classmethod
    def fit(cls, images: UInt8[np.ndarray, "... channel"], channels: int) -> Colours:
        """The statistics that `images` have once they are converted to `channels`."""
        pixels = images.reshape(-1, images.shape[-1])
        total, products = np.zeros(pixels.shape[1]), np.zeros((pixels.shape[1],) * 2)
        for start in range(0, len(pixels), CHUNK_PIXELS):
            chunk = pixels[start : start + CHUNK_PIXELS].T.astype(np.float64, order="C")
            total += chunk.sum(axis=1)
            products += chunk @ chunk.T
        return cls.from_moments(total / len(pixels), products / len(pixels), channels)

    @classmethod
    def from_moments(cls, mean: np.ndarray, products: np.ndarray, channels: int) -> Colours:
        convert = channel_map(len(mean), channels)
        return cls(mean @ convert, convert.T @ (products - np.outer(mean, mean)) @ convert)

    @property
    def std(self) -> Float[np.ndarray, " channel"]:
        """Each channel's deviation; at least one grey level, so that it can divide."""
        return np.sqrt(np.maximum(np.diag(self.covariance), 1))

    @property
    def components(self) -> Float[np.ndarray, "component channel"]:
        """The principal axes, each as long as the deviation along it."""
        variances, axes = np.linalg.eigh(self.covariance)
        # An axis's sign is arbitrary, and differs between LAPACK builds.
        axes = axes * np.where(axes[0] < 0, -1, 1)
        return np.asarray((axes * np.sqrt(np.maximum(variances, 0))).T)
