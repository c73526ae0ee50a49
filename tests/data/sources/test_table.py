import csv
import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classicnets import UserError
from classicnets.data.sources.table import ImageNames, Table
from tests.helpers import labels_by_name, listed, write_files

IMAGES = ["images/001.jpg", "images/002.jpg", "images/b é.JPG"]
CLEAN = "file,label\n001.jpg,cat\n002.jpg,bête noire\nb é.JPG,cat\n"
LABELS = ["cat", "bête noire", "cat"]


def labels(content, column=None, images=IMAGES):
    Path("t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    rows = Table.open(Path("t.csv"), ImageNames(images)).read(column)
    return [rows[number].label for number in sorted(rows)]


SAVED = {
    "clean": CLEAN,
    "no header": CLEAN.partition("\n")[2],
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "byte order mark": CLEAN.partition("\n")[2].encode("utf-8-sig"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "title and notes": f"Pets, 2026\n,\n{CLEAN}\n,\nThree in all,\n",
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("file,label", "File Name,LABEL")
    .replace("jpg", "JPG")
    .replace("G,cat\n", "G,Cat\n")
    .replace("Cat", "cat", 1),
    "no extensions": "id,class\n1,cat\n2,bête noire\nb é,cat\n",
    "Windows paths": CLEAN.replace("\n0", "\nC:\\Me\\images\\0"),
    "pandas": ",label,seen,path\n0,cat,1,001.jpg\n1,bête noire,0,002.jpg\n2,cat,1,b é.JPG\n",
    "empty columns": CLEAN.replace("\n", ",,\n,")[:-1].replace("file", ",file"),
    "joined twice": CLEAN + CLEAN,
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(content):
    assert labels(content) == LABELS


@pytest.mark.parametrize(
    ("header", "suffix"),
    [(",filename", ".jpg"), ("id,image_id", ""), (",sample_id", ""), (",nr", "")],
)
def test_row_numbers_are_not_taken_for_the_names_of_numbered_images(header, suffix):
    rows = [f"{n},{name}{suffix},{'ab'[name > 1]}" for n, name in enumerate([3, 2, 0, 1, 1])]
    write_files("numbered", [f"{n}.jpg" for n in range(6)])
    write_files("numbered", {"table.csv": "\n".join([f"{header},label", *rows])})
    found = labels_by_name(listed("data=folder data.path=numbered"))["train"]
    assert found == {"0.jpg": "a", "1.jpg": "a", "2.jpg": "b", "3.jpg": "b"}


def test_two_columns_that_could_both_name_the_images_are_refused():
    write_files("numbered", ["0.jpg", "1.jpg"])
    write_files("numbered", {"table.csv": "id,sample_id,label\n0,1,a\n1,0,b"})
    with pytest.raises(UserError, match="whether 'id' or 'sample_id'"):
        listed("data=folder data.path=numbered")


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from(["cat", "a, b", 'say "x"', "=1+1", "猫", "c;d", "NA"]),
        min_size=3,
        max_size=3,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([1, -1]),
)
def test_any_label_survives_any_dialect(names, separator, quoting, encoding, order):
    text = io.StringIO()
    rows = [("image", "label"), *zip(IMAGES, names, strict=True)]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(row[::order] for row in rows)
    assert labels(text.getvalue().encode(encoding)) == names


def test_numbers_as_labels_are_not_taken_for_file_names():
    images = [f"{number}.png" for number in range(3)]
    assert labels("label,id\n1.0,0\n2.0,1\n0,2\n", images=images) == ["1", "2", "0"]


def test_another_column_can_be_chosen():
    content = "file,kind,Coat colour\n001.jpg,cat,red\n002.jpg,dog,black\n"
    assert labels(content, "coat_colour") == ["red", "black"]
    with pytest.raises(UserError, match=r"data.label_column to one of .*'kind', 'Coat colour'"):
        labels(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "004.jpg,cat\n", "line 5: there is no image '004.jpg'"),
        (CLEAN.replace("001", "009"), "line 2: there is no image '009.jpg'"),
        ("9,cat\n1,cat\n2,dog\n", "starts with '9'"),
        (CLEAN.replace("bête noire", ""), "line 3: '002.jpg' has no label"),
        (CLEAN + "001.jpg,dog\n", "line 5: '001.jpg' is in an earlier row"),
        (CLEAN.replace("bête noire", "bête, noire"), "line 3 has more cells"),
        (CLEAN.replace("bête", '"bête'), "quote"),
        ("file,label,split\n001.jpg,a,train\n002.jpg,a,extra\n", "line 3: the split is 'extra'"),
    ],
)
def test_a_row_that_cannot_be_right_is_named(content, message):
    with pytest.raises(UserError, match=message):
        labels(content)


def test_a_name_that_two_images_share_needs_its_folder():
    images = ["a/1.png", "b/1.png"]
    assert labels("b/1.png,x\na/1.png,y\n", images=images) == ["y", "x"]
    with pytest.raises(UserError, match="several images are called"):
        labels("1.png,x\n", images=images)
