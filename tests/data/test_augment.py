import jax
import numpy as np
import pytest

from classicnets.data.augment import Augmentation, random_crop
from classicnets.data.colours import Colours
from classicnets.data.dataset import Split
from classicnets.data.preprocessing import Preprocessing
from classicnets.settings import AugmentSettings, Pixels
from tests.helpers import make_dataset, make_job, noise_split, relative_error

COVARIANCE = np.array([[900.0, 700, 500], [700, 800, 600], [500, 600, 1000]])
COLOURS = Colours(np.full(3, 128.0), COVARIANCE)


def keys(count):
    return jax.random.split(jax.random.key(0), count)


def augment(images, size, colours, pixels=Pixels.raw, **settings):
    settings = AugmentSettings(**settings)
    preprocessing = Preprocessing.fit(size, round(size / settings.crop), pixels, colours)
    augmentation = Augmentation(settings, preprocessing, colours.components)
    return np.asarray(jax.jit(augmentation)(images, keys(len(images))))


def test_crops_are_windows_from_every_position():
    image = np.arange(25, dtype=np.uint8).reshape(5, 5, 1)
    crops = np.asarray(random_crop(np.tile(image, (300, 1, 1, 1)), keys(300), 3))
    windows = {image[y : y + 3, x : x + 3].tobytes() for y in range(3) for x in range(3)}
    assert {crop.tobytes() for crop in crops} == windows


def test_shifts_reach_equally_far_each_way_and_bring_in_black():
    images = np.zeros((500, 28, 28, 1), np.uint8)
    images[:, 14, 14] = 255
    shifted = augment(images, 28, Colours(np.zeros(1), np.eye(1)), shift=0.07)
    _, rows, columns, _ = np.nonzero(shifted)
    assert len(rows) == 500
    assert set(rows) == set(columns) == {12, 13, 14, 15, 16}


def test_half_of_the_images_are_mirrored_left_to_right():
    images = np.tile(np.uint8([[1, 2], [3, 4]])[..., None], (1000, 1, 1, 1))
    result = augment(images, 2, Colours(np.zeros(1), np.eye(1)), mirror=True)
    forms, counts = np.unique(result.reshape(1000, 4), axis=0, return_counts=True)
    assert forms.tolist() == [[1, 2, 3, 4], [2, 1, 4, 3]]
    assert counts.min() > 450


def test_pca_jitter_is_one_zero_mean_shift_an_image_with_a_tenth_of_the_datas_spread():
    grey = np.full((10_000, 2, 2, 3), 128, np.uint8)
    jittered = augment(grey, 2, COLOURS, pca=0.1)
    shifts = jittered[:, 0, 0]
    assert (jittered == shifts[:, None, None]).all()
    assert abs(shifts.mean(axis=0)).max() < 0.1
    assert relative_error(np.cov(shifts.T), 0.01 * COVARIANCE) < 0.03
    assert relative_error(255 * augment(grey, 2, COLOURS, Pixels.unit, pca=0.1), jittered) < 1e-6


@pytest.mark.parametrize("images", [noise_split(8).images, np.zeros((8, 28, 28, 1), np.uint8)])
def test_grey_or_blank_images_stay_grey_and_finite(images):
    result = augment(images, 28, Colours.fit(images, 3), Pixels.standard, pca=0.1)
    assert np.isfinite(result).all()
    np.testing.assert_allclose(result[..., 0], result[..., 2], atol=1e-4)


def test_colour_statistics_are_numpys():
    images = noise_split(700, shape=(40, 40, 3)).images // np.uint8([1, 2, 3])
    colours, pixels = Colours.fit(images, 3), images.reshape(-1, 3)
    np.testing.assert_allclose(colours.mean, pixels.mean(axis=0))
    np.testing.assert_allclose(colours.covariance, np.cov(pixels.T, bias=True), atol=1e-6)


def test_statistics_come_from_the_training_split_alone():
    dark, bright = (Split(np.full((4, 28, 28, 1), v, np.uint8), np.arange(4)) for v in (10, 200))
    assert make_job("", make_dataset(dark, bright, bright)).preprocessing.mean == (10,)


def test_evaluation_takes_the_centre_in_the_networks_channels():
    images = np.zeros((1, 4, 8, 3), np.uint8)
    images[:, 1:3, 3:5] = 200, 100, 50
    grey = Preprocessing(size=2, resize=4, mean=(24.2,), scale=(10.0,))(images)
    np.testing.assert_allclose(grey, np.full((1, 2, 2, 1), (124.2 - 24.2) / 10), rtol=1e-6)


def test_with_nothing_switched_on_training_sees_what_evaluation_sees():
    images = noise_split(3, shape=(9, 14, 3)).images
    expected = Preprocessing.fit(20, 20, Pixels.standard, COLOURS)(images)
    assert relative_error(augment(images, 20, COLOURS, Pixels.standard), expected) < 1e-6
