import unicodedata
from pathlib import Path

import pytest

from classicnets import UserError
from tests.helpers import encoded, labels_by_name, listed, picture, write_files

TRAIN = ["train/cat/1.png", "train/cat/2.png", "train/dog/3.png", "train/eel/4.png"]
TRAINED = {"1.png": "cat", "2.png": "cat", "3.png": "dog", "4.png": "eel"}
FLAT = "file,label\n" + "".join(f"{name},{label}\n" for name, label in TRAINED.items())


def folder(paths, texts=None, overrides=""):
    write_files("data", paths)
    write_files("data", texts or {})
    return listed(f"data=folder data.path=data {overrides}")


@pytest.mark.parametrize("prefix", ["", "train/", "Train/", "unzipped/", "unzipped/training/"])
def test_class_folders_are_found_with_or_without_a_split(prefix):
    listing = folder([path.replace("train/", prefix) for path in TRAIN])
    assert (listing.class_names, labels_by_name(listing)) == (
        ("cat", "dog", "eel"),
        {"train": TRAINED},
    )


@pytest.mark.parametrize("name", ["val", "valid", "Validation"])
def test_a_class_that_a_split_lacks_shifts_no_label(name):
    listing = folder([*TRAIN, f"{name}/cat/5.png", f"{name}/EEL/6.png", "test/eel/7.png"])
    assert labels_by_name(listing)["validation"] == {"5.png": "cat", "6.png": "eel"}
    assert listing.splits["test"].labels.tolist() == [2]


def test_a_class_that_training_lacks_is_named():
    with pytest.raises(UserError, match=r"validation split .* 'fox'"):
        folder([*TRAIN, "val/cat/5.png", "val/fox/6.png"])


def test_hidden_and_empty_things_are_no_classes_and_are_counted():
    hidden = [
        ".ipynb_checkpoints/a.jpg",
        "__MACOSX/cat/._a.jpg",
        "cat/._a.jpg",
        "cat/.ipynb_checkpoints/a.jpg",
    ]
    Path("data/train/ant").mkdir(parents=True)
    listing = folder([*TRAIN, *(f"train/{path}" for path in hidden)], {"train/cat/Thumbs.db": "x"})
    assert (listing.class_names, labels_by_name(listing)) == (
        ("cat", "dog", "eel"),
        {"train": TRAINED},
    )
    assert [note.split()[2:4] for note in listing.notes] == [
        ["4", "hidden"],
        ["1", "file(s)"],
        ["1", "empty"],
    ]


def test_an_image_counts_whatever_its_extension_or_depth():
    listing = folder(["a/1.JPEG", "a/deep/er/2.PNG", "b/3", "b/4.download"])
    assert labels_by_name(listing)["train"] == {
        "1.JPEG": "a",
        "2.PNG": "a",
        "3": "b",
        "4.download": "b",
    }


def test_links_are_followed_but_not_in_circles():
    write_files("elsewhere", ["9.png"])
    write_files("data", ["a/1.png"])
    Path("data/b").symlink_to("../elsewhere")
    Path("data/a/up").symlink_to("..")
    assert labels_by_name(folder([]))["train"] == {"1.png": "a", "9.png": "b"}


def test_among_vehicles_train_is_a_class():
    assert folder(["car/1.png", "train/2.png"]).class_names == ("car", "train")


def test_numbers_sort_as_numbers_and_accents_have_one_form():
    assert folder(["10/1.png", "2/2.png"]).class_names == ("2", "10")
    write_files(
        "mac", ["train/a/1.png", unicodedata.normalize("NFD", "train/é/2.png"), "val/é/3.png"]
    )
    listing = listed("data=folder data.path=mac")
    assert (listing.class_names, listing.splits["validation"].labels.tolist()) == (("a", "é"), [1])


@pytest.mark.parametrize("inner", ["", "images/"])
@pytest.mark.parametrize(
    "table", ["val.csv", "val/labels.csv", "labels.tsv", "val/val_annotations.txt"]
)
def test_a_flat_validation_folder_takes_a_table(inner, table):
    paths = [*TRAIN, f"val/{inner}5.png", f"val/{inner}6.png"]
    listing = folder(paths, {table: "6.png\tcat\n5.png\teel\n"})
    assert labels_by_name(listing) == {
        "train": TRAINED,
        "validation": {"5.png": "eel", "6.png": "cat"},
    }


@pytest.mark.parametrize("inner", ["", "images/"])
def test_without_labels_validation_fails_and_test_is_left_out(inner):
    listing = folder(
        [*TRAIN, f"test/{inner}5.png"],
        {"sample_submission.csv": "id,label\n5,cat\n", "test.csv": "id\n5\n"},
    )
    assert list(listing.splits) == ["train"]
    assert "1 image(s) with no labels" in listing.notes[0]
    with pytest.raises(UserError, match=r"val/.*5.png have no labels"):
        folder([f"val/{inner}5.png"])


@pytest.mark.parametrize("inner", ["", "images/", "train/"])
def test_a_flat_folder_takes_a_table(inner):
    listing = folder([inner + name for name in [*TRAINED, "9.png"]], {"labels.csv": FLAT})
    assert labels_by_name(listing) == {"train": TRAINED}
    assert listing.notes == (f"Left out 1 image(s) in no table: '{inner}9.png'.",)


@pytest.mark.parametrize(
    ("paths", "tables"),
    [
        (
            "1.png 3.png 5.png",
            {"all.csv": "file,label,split\n1.png,a,train\n3.png,b,Train\n5.png,b,val\n"},
        ),
        ("i/1.png i/3.png i/5.png", {"train.csv": "1,a\n3,b\n", "val_labels.csv": "5,b\n"}),
        ("train/1.png train/3.png val/5.png", {"labels.csv": "1.png,a\n3.png,b\n5.png,b\n"}),
    ],
    ids=["column", "a table each", "folders"],
)
def test_splits_may_come_from_tables(paths, tables):
    expected = {"train": {"1.png": "a", "3.png": "b"}, "validation": {"5.png": "b"}}
    assert labels_by_name(folder(paths.split(), tables)) == expected


def test_a_named_table_wins_over_folders():
    write_files(".", {"mine.csv": "cat/1.png,x\ncat/2.png,y\n"})
    listing = folder(TRAIN, overrides="data.labels=mine.csv")
    assert labels_by_name(listing) == {"train": {"1.png": "x", "2.png": "y"}}


@pytest.mark.parametrize(
    ("paths", "texts", "message"),
    [
        (list(TRAINED), {}, "have no labels"),
        (list(TRAINED), {"LICENSE.txt": "1.png by someone"}, "have no labels"),
        (list(TRAINED), {"labels.xlsx": "PK"}, "Save it as CSV"),
        (list(TRAINED), {"a.csv": FLAT, "b.csv": FLAT}, "Choose one with data.labels"),
        ([*TRAIN, "val/cat/5.png", "valid/cat/6.png"], {}, "two folders for one split"),
        ([*TRAIN, "holdout/cat/5.png"], {}, "Cannot tell whether 'train'"),
    ],
)
def test_what_is_unclear_is_refused(paths, texts, message):
    with pytest.raises(UserError, match=message):
        folder(paths, texts)


def test_a_photo_that_we_cannot_decode_is_listed_so_that_it_is_reported():
    listing = folder(["a/1.png"], {"b/2.HEIC": encoded(picture())[20:]})
    assert listing.class_names == ("a", "b")
