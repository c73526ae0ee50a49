import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import classicnets
from classicnets.commands.main import main
from tests.helpers import encoded, picture, write_files

CHECK = [
    "check",
    "model=lenet",
    "model.channels=3",
    "data=folder",
    "data.path=photos",
    "output=a.png",
]


def flat(colour, size=(30, 20), kind="PNG"):
    return encoded(Image.new("RGB", size, colour), kind)


@pytest.mark.parametrize("augment", ["crops", "resized_crop"])
def test_the_report_has_counts_sizes_duplicates_and_colours(augment, capsys):
    write_files("photos", {
        "train/red/1.png": flat((200, 0, 0)), "train/blue/2.png": flat((0, 0, 100), (40, 50)),
        "val/red/3.bmp": flat((200, 0, 0), kind="BMP"), "val/red/4.png": flat((201, 0, 0), (9, 8)),
    })  # fmt: skip
    assert main([*CHECK, f"augment={augment}"]) == 0
    report = re.sub(" +", " ", capsys.readouterr().out)
    for line in [
        "2 classes train validation\nblue 1 0\nred 1 2\nall 2 2",
        "sizes 9x8 to 40x50, median 30x20",
        "mean 100.0, 0.0, 50.0",
        "PCA 111.8 along (0.894, 0.000, -0.447)",  # half of the way from blue to red
        "duplicates 1 image(s)",
        "photos/train/red/1.png (train) = photos/val/red/3.bmp (validation)",
    ]:
        assert line in report
    colours = {colour for _, colour in Image.open("a.png").getcolors(10_000)}
    assert {(200, 0, 0), (0, 0, 100)} <= colours


def test_every_damaged_file_is_listed_and_names_stay_text(capsys):
    write_files("photos", ["[red]a/1.png", "b\x1b[2J/2.png"])
    half = encoded(picture(), "JPEG")[:700]
    write_files("photos/[red]a", {"half.jpg": half, "empty.jpg": "", "page.jpg": "<html>"})
    assert main(CHECK) == 1
    printed = capsys.readouterr()
    for problem in [
        "half.jpg: image file is truncated",
        "empty.jpg: the file is empty",
        "page.jpg: not a JPEG",
    ]:
        assert f"photos/[red]a/{problem}" in printed.out
    assert "b\\x1b[2J" in printed.out
    assert printed.err.startswith("error: 3 image(s) cannot be read")
    assert main([*CHECK, "data.skip_damaged=true"]) == 0


def test_the_sheet_replaces_an_earlier_one_but_never_a_photo(capsys):
    write_files("photos", ["a/1.png", "b/2.png"])
    assert main(CHECK) == main(CHECK) == 0
    photo = Path("photos/a/1.png").read_bytes()
    assert main([*CHECK[:-1], "output=photos/a/1.png"]) == 1
    assert "holds something else" in capsys.readouterr().err
    assert Path("photos/a/1.png").read_bytes() == photo


def test_arrays_can_be_checked_from_python():
    images = np.arange(6, dtype=np.uint8)[:, None, None] * np.ones((1, 8, 8), np.uint8)
    arrays = {
        "x_train": images[:4],
        "y_train": [0, 1, 0, 1],
        "x_val": images[3:],
        "y_val": [1, 0, 1],
    }
    report = classicnets.check(arrays=arrays, model="lenet")
    assert report.duplicates == [["#3 (train)", "#0 (validation)"]]
    assert (report.colours.mean.tolist(), report.sheet.exists()) == ([1.5], True)
