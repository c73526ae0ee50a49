import os
import pickle
from pathlib import Path

import numpy as np
import pytest

from classicnets import UserError
from tests.helpers import listed, noise_split, tar_bytes, write_files

IMAGES = noise_split(12, shape=(32, 32, 3)).images
# A row is the red plane, then the green, then the blue.
ROWS = np.concatenate([IMAGES[..., channel].reshape(12, -1) for channel in range(3)], axis=1)
FINE, COARSE = np.arange(12) % 3, np.arange(12) % 2
TEN = {f"data_batch_{n + 1}": slice(2 * n, 2 * n + 2) for n in range(5)} | {
    "test_batch": slice(10, 12)
}
HUNDRED = {"train": slice(10), "test": slice(10, 12)}


def binary(parts, *labels):
    records = np.column_stack([*labels, ROWS]).astype(np.uint8)
    return {f"{name}.bin": records[part].tobytes() for name, part in parts.items()}


def pickled(parts, **labels):
    batches = {
        name: {"data": ROWS[part]} | {k: v[part].tolist() for k, v in labels.items()}
        for name, part in parts.items()
    }
    return {name: pickle.dumps(batch, 2) for name, batch in batches.items()}


FORMS = {
    "cifar-10-binary": binary(TEN, FINE) | {"batches.meta.txt": "a\nb\nc\n\n"},
    "cifar-10-python": pickled(TEN, labels=FINE)
    | {"batches.meta": pickle.dumps({"label_names": list("abc")}, 2)},
    "cifar-100-binary": binary(HUNDRED, COARSE, FINE)
    | {"fine_label_names.txt": "a\nb\nc\n", "coarse_label_names.txt": "x\ny\n"},
    "cifar-100-python": pickled(HUNDRED, fine_labels=FINE, coarse_labels=COARSE)
    | {
        "meta": pickle.dumps({"fine_label_names": list("abc"), "coarse_label_names": list("xy")}, 2)
    },
}


@pytest.mark.parametrize("path", [".", "inner", "packed", "packed/{}.tar.gz"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_set(form, path):
    files = {f"inner/{name}": content for name, content in FORMS[form].items()}
    write_files(".", files | {f"packed/{form}.tar.gz": tar_bytes(files, "gz")})
    listing = listed(f"data=cifar{form.split('-')[1]} data.path={path.format(form)}")
    images, labels = map(np.concatenate, zip(*listing.splits.values(), strict=True))
    assert (listing.class_names, len(listing.splits["test"].labels)) == (tuple("abc"), 2)
    np.testing.assert_array_equal(images, IMAGES)
    np.testing.assert_array_equal(labels, FINE)


@pytest.mark.parametrize("form", ["cifar-100-binary", "cifar-100-python"])
def test_the_coarse_labels_can_be_chosen(form):
    write_files(".", FORMS[form])
    listing = listed("data=cifar100 data.path=. data.label_column=coarse_label")
    assert (listing.class_names, listing.splits["train"].labels.tolist()) == (
        ("x", "y"),
        [0, 1] * 5,
    )


def test_python_2s_pickles_open():
    # As the published files have an array: NumPy's old module, and its bytes as a str.
    array = (
        b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\0\x85U\x01b\x87R(K\x01K\x02M\0\x0c\x86"
        b"cnumpy\ndtype\nU\x02u1K\0K\x01\x87R(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\0tb"
        b"\x89T\0\x18\0\0" + ROWS[10:].tobytes() + b"tb"
    )
    batch = b"\x80\x02}(U\x04data" + array + b"U\x06labels](K\x01K\x02eu."
    write_files(".", FORMS["cifar-10-python"] | {"test_batch": batch})
    np.testing.assert_array_equal(
        listed("data=cifar10 data.path=.").splits["test"].images, IMAGES[10:]
    )


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("made",)


@pytest.mark.parametrize(
    ("form", "name", "content", "message"),
    [
        ("python", "data_batch_2", pickle.dumps(MakesAFolder()), "only arrays are admitted"),
        ("python", "data_batch_2", pickle.dumps({"data": np.array([None])}, 2), "not of bytes"),
        ("python", "data_batch_2", FORMS["cifar-10-python"]["data_batch_2"][:999], "cut off"),
        ("binary", "data_batch_2.bin", bytes(4000), "cut off"),
        ("binary", "data_batch_2.bin", b"", "cut off"),
    ],
    ids=["code", "objects", "half a pickle", "half a record", "empty"],
)
def test_anything_else_is_refused_by_name_and_not_run(form, name, content, message):
    write_files(".", FORMS[f"cifar-10-{form}"] | {name: content})
    with pytest.raises(UserError, match=f"^data_batch_2.*{message}"):
        listed("data=cifar10 data.path=.")
    assert not Path("made").exists()


def test_class_folders_will_do():
    write_files(".", ["train/a/1.png", "train/b/2.png", "test/a/3.png"])
    assert listed("data=cifar100 data.path=.").class_names == ("a", "b")
