import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from classicnets.data.augment import distortion, resized_window, scaled_window
from classicnets.data.resampling import resample, warp
from classicnets.settings import AugmentSettings
from tests.helpers import noise_split, picture

KEYS = jax.random.split(jax.random.key(0), 4000)
RESAMPLE = jax.jit(resample, static_argnums=4)


def windows(draw, height, width, **options):
    corners, sides = jax.vmap(
        lambda key: draw(AugmentSettings(**options), np.float32([height, width]), key)
    )(KEYS)
    assert (corners >= 0).all()
    assert (corners + sides <= np.array([height, width]) + 1e-3).all()
    return np.asarray(corners), np.asarray(sides)


@settings(max_examples=40)
@given(st.tuples(st.integers(4, 40), st.integers(4, 40)), st.tuples(*[st.floats(0, 0.45)] * 4))
def test_a_window_is_resized_as_pillow_does_whatever_lies_beside_the_image(extent, margins):
    canvas = noise_split(1, shape=(40, 40, 3)).images
    corner = np.multiply(extent, margins[:2])
    end = np.multiply(extent, np.subtract(1, margins[2:]))
    image = Image.fromarray(canvas[0, : extent[0], : extent[1]])
    expected = image.resize((8, 8), Image.Resampling.BILINEAR, (*corner[::-1], *end[::-1]))
    result = RESAMPLE(canvas, np.array([extent]), corner[None], (end - corner)[None], 8)
    assert abs(result[0] - np.asarray(expected, float)).max() < 1.1


def test_an_axis_that_was_shrunk_to_the_canvas_gets_its_shape_back():
    image = picture(3, 60, 200)
    canvas = np.asarray(image.resize((80, 60), Image.Resampling.BILINEAR))[None]
    result = resample(canvas, *np.array([[[60, 200]], [[10, 120]], [[40, 40]]]), 16)
    expected = image.resize((16, 16), Image.Resampling.BILINEAR, (120, 10, 160, 50))
    assert abs(result[0] - np.asarray(expected, float)).mean() < 0.6


def test_scale_jitter_draws_the_short_side_evenly_and_crops_anywhere():
    corners, sides = windows(scaled_window, 300, 900, scale=[256 / 224, 512 / 224])
    np.testing.assert_array_equal(sides[:, 0], sides[:, 1])
    short_sides = 300 * 224 / sides[:, 0]
    np.testing.assert_allclose(
        np.quantile(short_sides, [0, 0.25, 0.5, 1]), [256, 320, 384, 512], atol=6
    )
    assert corners[:, 1].min() < 5
    assert (corners + sides)[:, 1].max() > 895


def test_resized_crops_have_torchvisions_areas_and_aspects():
    _, sides = windows(resized_window, 375, 500, area=[0.08, 1])
    areas, aspects = sides.prod(axis=1) / (375 * 500), sides[:, 1] / sides[:, 0]
    assert 0.08 <= areas.min() < 0.081
    np.testing.assert_allclose([aspects.min(), aspects.max()], [3 / 4, 4 / 3], atol=0.005)
    # The means of 200,000 draws of torchvision 0.29's RandomResizedCrop.get_params.
    np.testing.assert_allclose([areas.mean(), aspects.mean()], [0.433, 1.045], atol=0.01)


def test_where_no_try_fits_the_crop_is_the_centre():
    corners, sides = windows(resized_window, 30, 3000, area=[0.5, 1])
    np.testing.assert_allclose([corners[0], sides[0]], [[0, 1480], [30, 40]])


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [([[1, 0], [0, 1]], (2, 6)), ([[2, 0], [0, 2]], (3, 5)), ([[1, 0], [0.5, 1]], (2, 7))],
    ids=["still", "half the size", "sheared"],
)
def test_a_warp_moves_a_dot_about_the_centre(matrix, expected):
    image = np.zeros((1, 9, 9, 1), np.uint8)
    image[0, 2, 6] = 200
    result = np.asarray(warp(image, np.float32([matrix])))[0, ..., 0]
    assert (result[expected], result.sum()) == (200, 200)


def test_distortions_keep_to_their_bounds_and_never_mirror_or_shear_vertically():
    options = AugmentSettings(zoom=0.1, squeeze=0.2, shear=0.3)
    (tall, vertical), (shear, wide) = np.moveaxis(
        jax.vmap(lambda key: distortion(options, key))(KEYS), 0, -1
    )
    zoom = np.sqrt(tall * wide)
    spans = [(x.min(), x.max()) for x in (zoom, tall / zoom, shear / zoom)]
    np.testing.assert_allclose(spans, [(1 / 1.1, 1.1), (1 / 1.2, 1.2), (-0.3, 0.3)], atol=0.002)
    assert not vertical.any()
