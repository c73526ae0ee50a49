import gzip
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classicnets import UserError
from classicnets.data.sources.idx import read_idx, read_split
from tests.helpers import idx_bytes, listed, noise_split, write_idx_folder

SPLIT = noise_split(12, shape=(5, 4, 1))
IMAGES = idx_bytes(SPLIT.images[..., 0])


def test_the_format_is_big_endian_sizes_then_rows():
    Path("file").write_bytes(bytes.fromhex("00000803 00000001 00000002 00000003 0102030405ff"))
    assert read_idx(Path("file"), 3).tolist() == [[[1, 2, 3], [4, 5, 255]]]


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    "rename",
    [
        str,
        str.upper,
        lambda name: name.replace("-idx", ".idx"),
        lambda n: f"{n.removesuffix('.gz')}/{n}",
    ],
    ids=["as published", "upper case", "with a dot", "in folders"],
)
def test_files_are_found_as_people_unpack_them(tmp_path, zipped, rename):
    for file in write_idx_folder(tmp_path / "clean", SPLIT, zipped).iterdir():
        target = tmp_path / "saved" / rename(file.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.read_bytes())
    split = read_split(tmp_path / "saved", "train")
    np.testing.assert_array_equal(split.images, SPLIT.images)
    np.testing.assert_array_equal(split.labels, SPLIT.labels)


@given(st.booleans(), st.floats(0, 1, exclude_max=True))
def test_a_file_cut_off_anywhere_is_refused_by_name(zipped, share):
    path, content = (Path("a.gz"), gzip.compress(IMAGES)) if zipped else (Path("a"), IMAGES)
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(UserError, match=f"^{path} is cut off"):
        read_idx(path, 3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<!DOCTYPE html><title>Not found</title>", "not an IDX file"),
        (idx_bytes(np.arange(30)), "not an IDX file"),
        (IMAGES + b"more", "longer than its header says"),
        (idx_bytes(np.zeros((0, 5, 4))), "holds no examples"),
        (struct.pack(">4I", 0x803, 2**31, 2**31, 28), "the limit is 8 GiB"),
    ],
)
def test_other_content_is_refused(content, message):
    Path("file").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_idx(Path("file"), 3)


@pytest.mark.parametrize(("data", "count"), [("mnist", 12), ("fashion_mnist", 10)])
def test_torchvisions_root_may_hold_several_sets(tmp_path, data, count):
    write_idx_folder(tmp_path / "MNIST/raw", SPLIT)
    write_idx_folder(tmp_path / "FashionMNIST/raw", SPLIT.take(slice(10)))
    assert len(listed(f"data={data} data.path=.").splits["test"].labels) == count
    assert len(listed(f"data={data} data.path=MNIST").splits["test"].labels) == 12


def test_images_and_labels_must_be_equally_many(tmp_path):
    write_idx_folder(tmp_path, SPLIT)
    (tmp_path / "train-labels-idx1-ubyte").write_bytes(idx_bytes(np.zeros(11)))
    with pytest.raises(UserError, match=r"12 images, but .* 11 labels"):
        read_split(tmp_path, "train")
