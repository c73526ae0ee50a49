from pathlib import Path

import numpy as np
import pytest

import classicnets
from classicnets import UserError
from tests.helpers import listed, noise_split

IMAGES = noise_split(6, shape=(5, 4, 3)).images
LABELS = np.arange(6) % 3


def saved(**arrays):
    np.savez("a.npz", **arrays)
    return listed("data=npz data.path=a.npz")


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        (IMAGES, LABELS),
        (IMAGES / 255, LABELS[:, None]),
        (IMAGES.astype(float), LABELS.astype(float)),
        (IMAGES.transpose(0, 3, 1, 2).astype(int), np.eye(3)[LABELS]),
        (IMAGES, np.array(list("abc"))[LABELS]),
    ],
)
def test_the_usual_forms_give_the_same_set(images, labels):
    train = saved(images=images, labels=labels).splits["train"]
    np.testing.assert_array_equal(train.images, IMAGES, strict=True)
    np.testing.assert_array_equal(train.labels, LABELS)


@pytest.mark.parametrize(
    "keys", ["x_train y_train X_val y_val", "train_images train_labels val_images val_labels"]
)
def test_splits_and_names_come_with_the_arrays(keys):
    dark = np.ones((1, 5, 4))  # which is not therefore on another scale
    arrays = dict(zip(keys.split(), [1.0 * IMAGES[..., 0], LABELS, dark, [2]], strict=True))
    listing = saved(**arrays, class_names=list("xyz"))
    validation = listing.splits["validation"].images
    assert (listing.class_names, validation.shape, validation.max()) == (
        tuple("xyz"),
        (1, 5, 4, 1),
        1,
    )


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"arr_0": IMAGES}, "x_train and y_train.* arr_0"),
        ({"x": IMAGES, "y": LABELS[1:]}, "6 images, but y has 5"),
        ({"x": IMAGES.reshape(6, -1), "y": LABELS}, r"not uint8 of shape \(6, 60\)"),
        ({"x": IMAGES / 128 - 1, "y": LABELS}, "Give pixels from 0 to 255"),
        ({"x": IMAGES * np.nan, "y": LABELS}, "runs from nan"),
        ({"x": IMAGES, "y": LABELS / 2}, "one class for each image"),
        ({"x": IMAGES, "y": LABELS - 1}, "Label -1"),
        ({"x": IMAGES, "y": LABELS * 2**32}, "Label 4294967296"),
        ({"x": np.array([None]), "y": LABELS}, "plain arrays"),
    ],
)
def test_other_arrays_are_refused(arrays, message):
    with pytest.raises(UserError, match=message):
        saved(**arrays)


def test_a_file_that_is_cut_off_is_refused():
    saved(x=IMAGES, y=LABELS)
    Path("a.npz").write_bytes(Path("a.npz").read_bytes()[:-30])
    with pytest.raises(UserError, match=r"not a whole \.npz"):
        listed("data=npz data.path=a.npz")


def test_python_trains_on_arrays():
    names = np.array(["dark", "light"] * 20)
    images = noise_split(40).images // 2 + np.uint8(100 * (names == "light"))[:, None, None, None]
    settings = {
        "train.steps": 15,
        "train.batch_size": 16,
        "schedule.warmup_steps": 0,
        "optimizer.lr": 0.01,
    }
    result = classicnets.train(settings, arrays={"x": images, "y": names}, model="lenet")
    assert (result.accuracy, result.split, result.examples) == (1, "validation", 4)
    assert classicnets.load(result.run_dir).class_names == ("dark", "light")
