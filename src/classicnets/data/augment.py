"""Random changes to a training batch, made on the device inside the compiled step."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Key

from classicnets.data.preprocessing import Images, Inputs, Levels, Preprocessing
from classicnets.settings import AugmentSettings

Keys = Key[Array, " batch"]


@dataclass(frozen=True, eq=False)
class Augmentation:
    settings: AugmentSettings
    preprocessing: Preprocessing
    components: Float[np.ndarray, "component channel"]

    def __call__(self, images: Images, keys: Keys) -> Inputs:
        """Each example's changes depend on its own key alone."""
        crop_keys, mirror_keys, colour_keys = jax.vmap(lambda key: jax.random.split(key, 3))(keys).T
        size = self.preprocessing.size
        x = self.preprocessing.square(images)
        x = random_crop(x, crop_keys, size, round(self.settings.shift * size))
        if self.settings.mirror:
            x = random_mirror(x, mirror_keys)
        x = self.preprocessing.convert(x)
        if self.settings.pca:
            x = pca_jitter(x, colour_keys, self.settings.pca * self.components)
        return self.preprocessing.normalize(x)


def random_crop(images: Levels, keys: Keys, size: int, margin: int = 0) -> Levels:
    """A `size` x `size` window, anywhere on a square image with `margin` black pixels around it."""
    padded = jnp.pad(images, ((0, 0), (margin, margin), (margin, margin), (0, 0)))
    if padded.shape[1] == size:
        return images

    def crop(image: Array, key: Array) -> Array:
        top, left = jax.random.randint(key, (2,), 0, len(image) - size + 1)
        return lax.dynamic_slice(
            image, (top, left, jnp.zeros_like(top)), (size, size, image.shape[2])
        )

    return jax.vmap(crop)(padded, keys)


def random_mirror(images: Levels, keys: Keys) -> Levels:
    flipped = jax.vmap(jax.random.bernoulli)(keys)
    return jnp.where(flipped[:, None, None, None], images[:, :, ::-1], images)


def pca_jitter(levels: Inputs, keys: Keys, components: Float[np.ndarray, "axis channel"]) -> Inputs:
    """Add sum_i a_i * components_i, with a_i ~ N(0, 1), to every pixel of an image."""
    amounts = jax.vmap(lambda key: jax.random.normal(key, (len(components), 1), jnp.float32))(keys)
    return levels + (amounts * np.float32(components)).sum(axis=1)[:, None, None]
