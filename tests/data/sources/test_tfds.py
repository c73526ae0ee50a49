import importlib.util
import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from classicnets import UserError
from tests.helpers import encoded, listed, tar_bytes, write_files

FIXTURES = Path(__file__).parents[2] / "fixtures"
FORMATS = ["array_record", "tfrecord"]
LEVELS = {"train": [10, 21, 30, 200, 211, 220], "validation": [41, 230], "test": [99]}
HAS_TENSORFLOW = bool(importlib.util.find_spec("tensorflow"))


def archive():
    files = {
        f"{split}/{level}.png": encoded(Image.new("RGB", (6, 4), (level,) * 3))
        for split, levels in LEVELS.items()
        for level in levels
    }
    return tar_bytes(files, "gz")


def classes_by_level(listing, split):
    images, labels = listing.splits[split]
    levels = [int(np.asarray(Image.open(images.open(n))).max()) for n in range(len(images))]
    return {level: listing.class_names[label] for level, label in zip(levels, labels, strict=True)}


def assert_is_shades(listing):
    assert listing.class_names == ("light", "dark")
    assert list(listing.splits) == ["train", "validation"]
    assert listing.notes == ("Left out the split 'test', which has no labels.",)
    for split in listing.splits:
        expected = {level: "dark" if level < 128 else "light" for level in LEVELS[split]}
        assert classes_by_level(listing, split) == expected


@pytest.fixture(params=FORMATS)
def prepared(request, monkeypatch):
    def refuse(*_):
        raise AssertionError("prepared data needs no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    shutil.copytree(FIXTURES / "tfds" / request.param, "tensorflow_datasets")
    return Path("tensorflow_datasets/shades/plain/1.2.0")


@pytest.mark.parametrize(
    "choice", ["data.name=shades", "data.name=shades/plain:1.*.*", "data.path={}"]
)
def test_a_prepared_set_is_read_in_either_format(prepared, choice):
    assert_is_shades(listed(f"data=tfds {choice.format(prepared)}"))


def test_another_label_can_be_chosen(prepared):
    listing = listed("data=tfds data.name=shades data.label_column=parity")
    assert classes_by_level(listing, "validation") == {41: "1", 230: "0"}
    with pytest.raises(UserError, match=r"parity, shade|shade, parity"):
        listed("data=tfds data.name=shades data.label_column=colour")


@pytest.mark.parametrize("keep", [0, 100])
def test_a_shard_that_is_cut_off_is_refused(prepared, keep):
    (shard,) = prepared.glob("*-train.*")
    shard.write_bytes(shard.read_bytes()[:keep])
    with pytest.raises(UserError, match=r"train.* Prepare it again"):
        listed("data=tfds data.name=shades")


@pytest.mark.parametrize("name", ["features.json", "dataset_info.json"])
def test_a_module_that_the_files_name_is_not_imported(prepared, name):
    feature = {"pythonClassName": "this.Feature", "jsonFeature": {"json": "{}"}}
    (prepared / name).write_text(
        json.dumps(feature if name == "features.json" else {"features": feature})
    )
    with pytest.raises(UserError, match=r"asks for the code of this\.Feature"):
        listed("data=tfds data.name=shades")
    assert "this" not in sys.modules


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMATS)
def test_training_on_a_prepared_set_imports_no_tensorflow(form):
    program = (
        "import sys, classicnets; "
        "settings = {'data.name': 'shades', 'data.path': sys.argv[1], 'train.steps': 19}; "
        "result = classicnets.train(settings, model='lenet', data='tfds'); "
        "assert (result.accuracy, result.examples, 'tensorflow' in sys.modules) == (1, 2, False)"
    )
    subprocess.run(
        [sys.executable, "-c", program, FIXTURES / "tfds" / form], check=True, timeout=200
    )


def test_a_misspelt_name_gets_the_right_one():
    with pytest.raises(UserError, match=r"no set 'imagenete'.* Did you mean imagenette"):
        listed("data=tfds data.name=imagenete")


@pytest.mark.skipif(HAS_TENSORFLOW, reason="TensorFlow is installed")
def test_preparing_without_tensorflow_names_the_extra():
    with pytest.raises(UserError, match=r"pip install '.*\[tensorflow\]'"):
        listed("data=tfds data.name=beans")


@pytest.mark.slow
@pytest.mark.skipif(not HAS_TENSORFLOW, reason="preparing needs TensorFlow")
def test_a_set_is_prepared_once_by_a_process_that_sees_no_gpu(server, monkeypatch):
    write_files(server.folder, {"shades.tar.gz": archive()})
    monkeypatch.setenv("SHADES_URL", f"{server.url}/shades.tar.gz")
    monkeypatch.setenv("PYTHONPATH", str(FIXTURES / "tfds_builder"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    for _ in range(2):
        assert_is_shades(listed("data=tfds data.name=shades"))
    assert server.requests == ["GET /shades.tar.gz"]
    assert (Path("gpus.txt").read_text(), "tensorflow" in sys.modules) == ("-1 []", False)


@pytest.mark.slow
@pytest.mark.skipif(not HAS_TENSORFLOW, reason="preparing needs TensorFlow")
def test_with_no_network_preparing_fails_before_tfds_starts_retrying(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for scheme in ("http", "https"):
            monkeypatch.setenv(f"{scheme}_proxy", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(UserError, match=r"^Cannot download .*beans.*: Connection refused\.$"):
            listed("data=tfds data.name=beans")
