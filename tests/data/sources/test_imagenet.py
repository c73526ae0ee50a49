import io
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from classicnets import UserError
from tests.helpers import encoded, labels_by_name, listed, picture, tar_bytes, write_files

IDS = ["n01440764", "n01751748", "n09193705"]
DEVKIT_ORDER = [IDS[2], IDS[0], IDS[1]]
TRAIN = {id: {f"{id}_{n}.JPEG": encoded(picture(int(id[1:]) + n)) for n in (7, 1)} for id in IDS}
VAL = {f"ILSVRC2012_val_{n:08}.JPEG": encoded(picture(n)) for n in (3, 1, 2)}
VAL_IDS = dict(zip(sorted(VAL), [IDS[1], IDS[2], IDS[1]], strict=True))
TRUTH = {"ILSVRC2012_validation_ground_truth.txt": "3\n1\n3\n"}
KAGGLE = "ImageId,PredictionString\n" + "".join(
    f"{name[:-5]},{id} 1 2 3 4 {id} 5 6 7 8 \n" for name, id in VAL_IDS.items()
)


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def devkit():
    rows = [(n, id, "words") for n, id in enumerate([*DEVKIT_ORDER, "n00001740"], 1)]
    synsets = np.array(rows, [("ILSVRC2012_ID", "O"), ("WNID", "O"), ("words", "O")])
    scipy.io.savemat(file := io.BytesIO(), {"synsets": synsets[:, None]})
    return under("ILSVRC2012_devkit_t12/data", TRUTH | {"meta.mat": file.getvalue()})


FOLDERS = {f"train/{id}/{name}": image for id in IDS for name, image in TRAIN[id].items()}
CLASS_TARS = {f"{id}.tar": tar_bytes(TRAIN[id]) for id in DEVKIT_ORDER}
ORIGINAL = {
    "ILSVRC2012_img_train.tar": tar_bytes(CLASS_TARS),
    "ILSVRC2012_img_val.tar": tar_bytes(VAL),
    "ILSVRC2012_devkit_t12.tar.gz": tar_bytes(devkit(), "gz"),
}
LAYOUTS = {
    "sorted": FOLDERS | {f"val/{VAL_IDS[name]}/{name}": image for name, image in VAL.items()},
    "flat with the devkit": FOLDERS | under("val", VAL) | devkit(),
    "original": ORIGINAL,
    "half unpacked": under("train", CLASS_TARS) | under("val/images", VAL) | devkit(),
    "Kaggle": under("ILSVRC/Data/CLS-LOC", FOLDERS | under("val", VAL))
    | {"LOC_val_solution.csv": KAGGLE},
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_images_and_labels_in_the_same_order(files):
    write_files("data", files)
    listing = listed("data=imagenet data.path=data")
    assert listing.class_names == tuple(IDS)
    assert labels_by_name(listing)["validation"] == VAL_IDS
    images, labels = listing.splits["train"]
    assert labels.tolist() == [0, 0, 1, 1, 2, 2]
    for number, path in enumerate(sorted(FOLDERS)):
        with images.open(number) as file:
            assert file.read() == FOLDERS[path]


@pytest.mark.parametrize(
    ("files", "overrides", "message"),
    [
        (FOLDERS | under("val", VAL), "", "not in class folders.* LOC_val_solution.csv"),
        (FOLDERS | under("val/images", VAL), "", "not in class folders"),
        (FOLDERS | under("val", VAL) | TRUTH, "", "numbers for labels.* meta.mat"),
        (
            FOLDERS | under("val", VAL) | {"a.csv": "".join(f"{n},1\n" for n in VAL)},
            "data.labels=a.csv",
            "numbers for labels",
        ),
        (ORIGINAL | {"ILSVRC2012_devkit_t12.tar.gz": "<html>"}, "", "devkit .* damaged"),
        ({"train/cat/1.JPEG": ""}, "", "use data=folder"),
        ({"notes.txt": ""}, "", "neither train and val folders"),
    ],
)
def test_labels_are_never_guessed(files, overrides, message):
    write_files(".", files)
    with pytest.raises(UserError, match=message):
        listed(f"data=imagenet data.path=. {overrides}")


@pytest.mark.parametrize("length", [0, 700, 512 + len(CLASS_TARS[f"{IDS[2]}.tar"]), 15_000])
def test_an_archive_that_is_cut_off_is_refused_even_between_two_classes(length):
    write_files(".", ORIGINAL)
    listed("data=imagenet data.path=.")
    Path("ILSVRC2012_img_train.tar").write_bytes(ORIGINAL["ILSVRC2012_img_train.tar"][:length])
    with pytest.raises(UserError, match=r"train\.tar is cut off"):
        listed("data=imagenet data.path=.")
