import errno
import os
import shutil
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest

from classicnets import UserError
from classicnets.data.colours import Colours
from classicnets.data.dataset import Split
from classicnets.data.photos import store
from classicnets.data.photos.decoding import Decoding, Frame
from classicnets.data.photos.encoded import Files
from classicnets.data.photos.first_pass import open_photos
from classicnets.storage import cache_folder
from tests.helpers import encoded, picture, write_files

NAMES = [f"{number}.png" for number in range(6)]
WHOLE = Frame(40, 3, whole=True)


@pytest.fixture
def decoded(monkeypatch):
    """The files that get decoded, in a folder of pictures whose sizes differ."""
    write_files(".", {name: encoded(picture(n, 20 + n, 30 - n)) for n, name in enumerate(NAMES)})
    files, decode = [], store.decode
    monkeypatch.setattr(
        store, "decode", lambda f, *rest: files.append(Path(f.name).name) or decode(f, *rest)
    )
    return files


def opened(frame=WHOLE, stream=None, names=NAMES, **options):
    return open_photos(
        store.Decoder(Files("here", Path(), names), frame, Decoding(**options)), stream
    )


@pytest.mark.parametrize("stream", [False, True])
def test_whole_images_lie_in_a_corner_with_their_extents(decoded, stream):
    photos, _ = opened(stream=stream)
    images, extents, _ = Split(photos, np.arange(6)).batch(np.array([[4, 0]]))
    assert (images.shape, extents.tolist()) == ((1, 2, 25, 30, 3), [[[24, 26], [20, 30]]])
    np.testing.assert_array_equal(images[0, 0, :24, :26], picture(4, 24, 26))
    np.testing.assert_array_equal(images[0, 1, :20], picture(0, 20, 30))


def test_each_image_is_decoded_once(decoded):
    first, again = (opened()[0].load() for _ in range(2))
    np.testing.assert_array_equal(first, again)
    assert sorted(decoded) == NAMES


def test_a_file_that_changes_but_keeps_its_size_and_date_is_decoded_again(decoded):
    write_files(".", {"2.png": encoded(picture(1), "BMP")})
    before, status = opened()[0].load(), os.stat("2.png")
    while os.stat("2.png").st_ctime_ns == status.st_ctime_ns:  # the clock has ticks
        write_files(".", {"2.png": encoded(picture(9), "BMP")})
        os.utime("2.png", ns=(status.st_atime_ns, status.st_mtime_ns))
    decoded.clear()
    after = opened()[0].load()
    assert decoded == ["2.png"]
    np.testing.assert_array_equal(after[2, :24, :32], picture(9))
    np.testing.assert_array_equal(np.delete(after, 2, 0), np.delete(before, 2, 0))


def test_removing_a_file_decodes_nothing_and_spares_a_run_that_is_reading(decoded):
    running, _ = opened()
    before = running.load()
    decoded.clear()
    np.testing.assert_array_equal(
        opened(names=NAMES[:2] + NAMES[3:])[0].load(), np.delete(before, 2, 0)
    )
    np.testing.assert_array_equal(running.load(), before)
    assert not decoded


def test_another_frame_or_decoding_has_its_own_cache(decoded):
    assert opened(Frame(16, 1))[0].load().shape == (6, 16, 16, 1)
    assert opened(Frame(16, 3))[0].load().shape == (6, 16, 16, 3)
    opened(Frame(16, 3), background=0)
    assert len(decoded) == 18


@pytest.mark.parametrize("keep", [0, 0.5, 0.999])
def test_a_cache_that_was_cut_off_is_made_again(decoded, keep):
    before = opened()[0].load()
    (path,) = cache_folder("photos").glob("*.pixels")
    os.truncate(path, int(keep * path.stat().st_size))
    np.testing.assert_array_equal(opened()[0].load(), before)


def test_small_images_of_one_size_are_kept_small_until_another_size_joins():
    write_files(".", NAMES)
    assert opened(Frame(256, 3))[0].load().shape == (6, 24, 24, 3)
    write_files(".", {"5.png": encoded(picture(5, 300, 300))})
    assert opened(Frame(256, 3))[0].load().shape == (6, 256, 256, 3)


def test_a_set_with_no_room_streams(decoded, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(10_000))
    photos, _ = opened()
    assert photos.cache is None
    assert sum(file.stat().st_size for file in cache_folder("photos").iterdir()) < 2000
    np.testing.assert_array_equal(photos.load(), opened(stream=False)[0].load())


def test_a_full_disk_names_the_remedy_and_leaves_no_half_cache(decoded, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match=r"data\.stream=true"):
        opened()
    assert {file.suffix for file in cache_folder("photos").iterdir()} <= {".lock"}


def test_damage_is_named_each_time_and_a_passing_fault_is_not_remembered(decoded, monkeypatch):
    def away(self, number, open=Files.open):
        if number == 3:
            raise OSError(errno.EIO, "Input/output error")
        return open(self, number)

    with monkeypatch.context() as patch:
        patch.setattr(Files, "open", away)
        for _ in range(2):
            photos, damaged = opened()
            assert (photos.rows.tolist(), damaged) == (
                [0, 1, 2, 4, 5],
                ["./3.png: Input/output error"],
            )
    assert len(opened()[0]) == 6


@pytest.mark.parametrize("channels", [1, 3])
def test_the_colours_of_photos_are_those_of_their_pixels(channels):
    write_files(".", {name: encoded(picture(n, 300, 400)) for n, name in enumerate(NAMES)})
    split = Split(opened(Frame(256, channels))[0], np.arange(6)).take(slice(1, 5))
    estimate, exact = split.colours(channels), Colours.fit(split.images.load(), channels)
    np.testing.assert_allclose(estimate.mean, exact.mean, atol=0.5)
    np.testing.assert_allclose(
        estimate.covariance, exact.covariance, atol=0.02 * exact.covariance.max()
    )


PROGRAM = """
import hashlib, os, pathlib, sys
from classicnets.data.photos import decoding, encoded, first_pass, store
if sys.argv[1:]:
    os.fsync = lambda _: os._exit(9)
files = encoded.Files("here", pathlib.Path(), sorted(map(str, pathlib.Path().glob("*.png"))))
decoder = store.Decoder(files, decoding.Frame(40, 3), decoding.Decoding())
print(hashlib.sha256(first_pass.open_photos(decoder, None)[0].load()).hexdigest())
"""


def test_runs_that_start_together_after_a_killed_one_share_one_pass():
    write_files(".", [f"{number}.png" for number in range(400)])
    assert subprocess.run([sys.executable, "-c", PROGRAM, "die"], timeout=60).returncode == 9
    runs = [
        subprocess.Popen([sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE, text=True)
        for _ in range(3)
    ]
    outputs = [run.communicate(timeout=60)[0] for run in runs]
    assert len({output.split()[-1] for output in outputs}) == 1
    assert "".join(outputs).count("Decoding") == 1
    assert not list(cache_folder("photos").glob("*partial"))
