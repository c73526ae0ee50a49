"""Random changes to a training batch, made on the device inside the compiled step."""

import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Key

from classicnets.data.photos.decoding import Frame
from classicnets.data.preprocessing import Images, Inputs, Preprocessing, centre
from classicnets.data.resampling import Levels, Pairs, resample, warp
from classicnets.settings import AugmentSettings

Keys = Key[Array, " batch"]
TRIES = 10
# For resized crops: at 224 pixels this keeps the usual ImageNet photo, 500 long, as it is.
WHOLE_SIDE = 2.25


def training_frame(settings: AugmentSettings, size: int, square: Frame) -> Frame:
    """What the augmentation needs of a photo."""
    if settings.scale:
        return Frame(math.ceil(4 / 3 * settings.scale[1] * size), square.channels, whole=True)
    if settings.area:
        return Frame(math.ceil(WHOLE_SIDE * size), square.channels, whole=True)
    return square


@dataclass(frozen=True, eq=False)
class Augmentation:
    settings: AugmentSettings
    preprocessing: Preprocessing
    components: Float[np.ndarray, "component channel"]

    @property
    def changes(self) -> list[str]:
        """What it does, in words."""
        settings = self.settings
        used = {
            "crops": settings.crop < 1 and not (settings.scale or settings.area),
            "scale jitter": settings.scale,
            "resized crops": settings.area,
            "distortions": settings.zoom or settings.squeeze or settings.shear,
            "shifts": settings.shift,
            "mirrors": settings.mirror,
            "PCA jitter": settings.pca,
        }
        return [name for name, on in used.items() if on]

    def __call__(self, images: Images, keys: Keys, extents: Pairs | None = None) -> Inputs:
        """Each example's changes depend on its own key alone."""
        settings, size = self.settings, self.preprocessing.size
        split = jax.vmap(lambda key: jax.random.split(key, 5), out_axes=1)
        crop_keys, mirror_keys, colour_keys, window_keys, warp_keys = split(keys)
        if settings.scale or settings.area:
            extents = (
                jnp.full((len(images), 2), np.array(images.shape[1:3]))
                if extents is None
                else extents
            )
            draw = jax.vmap(scaled_window if settings.scale else resized_window, (None, 0, 0))
            x = resample(images, extents, *draw(settings, jnp.float32(extents), window_keys), size)
        else:
            x = self.preprocessing.square(images, extents)
            x = centre(x, size) if settings.crop == 1 else x  # pretrained weights may have a margin
        if settings.zoom or settings.squeeze or settings.shear:
            x = warp(x, jax.vmap(distortion, (None, 0))(settings, warp_keys))
        x = random_crop(x, crop_keys, size, round(settings.shift * size))
        if settings.mirror:
            x = random_mirror(x, mirror_keys)
        x = self.preprocessing.convert(x)
        if settings.pca:
            x = pca_jitter(x, colour_keys, settings.pca * self.components)
        return self.preprocessing.normalize(x)


def scaled_window(settings: AugmentSettings, extent: Array, key: Array) -> tuple[Array, Array]:
    """VGG's scale jitter: the corner and sides of a crop from the image at a random scale."""
    assert settings.scale
    draws = jax.random.uniform(key, (3,), jnp.float32)
    sides = jnp.full(2, extent.min() / _between(settings.scale, draws[0]))
    return draws[1:] * (extent - sides), sides


def resized_window(settings: AugmentSettings, extent: Array, key: Array) -> tuple[Array, Array]:
    """Inception's crop as torchvision draws it: the first of ten that fits, or else the centre."""
    assert settings.area
    draws = jax.random.uniform(key, (2, TRIES + 1), jnp.float32)
    areas = extent.prod() * _between(settings.area, draws[0, :TRIES])
    aspects = settings.aspect ** _between([-1, 1], draws[1, :TRIES])
    tries = jnp.sqrt(jnp.stack([areas / aspects, areas * aspects], axis=1))
    fits = (tries <= extent).all(axis=1)
    fallback = jnp.minimum(extent, settings.aspect * extent.min())
    sides = jnp.where(fits.any(), tries[fits.argmax()], fallback)
    return jnp.where(fits.any(), draws[:, TRIES], 0.5) * (extent - sides), sides


def distortion(settings: AugmentSettings, key: Array) -> Float[Array, "2 2"]:
    """LeNet-5's: scaling, squeezing (one axis grows as the other shrinks) and horizontal shear."""
    draws = jax.random.uniform(key, (3,), jnp.float32, -1, 1)
    zoom, squeeze = (1 + settings.zoom) ** draws[0], (1 + settings.squeeze) ** draws[1]
    return zoom * jnp.array([[squeeze, 0], [settings.shear * draws[2], 1 / squeeze]])


def _between(span: list[float], share: Array) -> Array:
    return span[0] + (span[1] - span[0]) * share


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
