import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import classicnets
from classicnets import UserError
from classicnets.classifier import Classifier
from classicnets.commands import evaluate, predict
from classicnets.commands.main import main
from classicnets.data.preprocessing import Preprocessing
from classicnets.layers import Dense, GlobalAvgPool, Network
from classicnets.training.running import run
from tests.helpers import encoded, listed, make_job, noise_split, write_files

# The true class is the folder's, and the predicted one the colour.
PHOTOS = {"red": ["red", "red", "red", "lime"], "blue": ["blue", "red"]}


def save_colour_namer(names):
    preprocessing = Preprocessing(4, 4, (0.0,) * 3, (255.0,) * 3)
    Classifier(Network({"mean": GlobalAvgPool()}), {}, preprocessing, names).save("weights")


@pytest.fixture(autouse=True)
def _files(monkeypatch):
    for command in (evaluate, predict):
        monkeypatch.setattr(command, "prepare_process", lambda: None)
    save_colour_namer(("red", "green", "blue"))
    for folder, colours in PHOTOS.items():
        images = (encoded(Image.new("RGB", (9, 6), colour)) for colour in colours)
        write_files(f"photos/{folder}", {f"{n}.png": image for n, image in enumerate(images)})


@pytest.mark.parametrize("protocol", ["centre", "ten_crop"])
def test_scores_go_by_class_name_and_name_their_protocol(protocol, capsys):
    command = f"weights=weights data=folder data.path=photos protocol={protocol} output=s.json"
    assert main(["evaluate", *command.split()]) == 0
    scores = json.loads(Path("s.json").read_text())
    assert (scores["accuracy"], scores["examples"], scores["protocol"]) == (4 / 6, 6, protocol)
    assert scores["loss"] == pytest.approx(np.log(np.e + 2) - 4 / 6)
    assert scores["confusion"] == [[3, 1, 0], [0, 0, 0], [1, 0, 1]]
    assert [(c["label"], c["precision"], c["recall"]) for c in scores["classes"]] == [
        ("red", 0.75, 0.75),
        ("green", 0, None),
        ("blue", 1, 0.5),
    ]
    assert f"on 6 images ({scores['method']})" in capsys.readouterr().out


@pytest.mark.parametrize("data", ["data=folder data.path=many", "data=npz data.path=many.npz"])
def test_on_a_runs_own_data_it_scores_what_the_run_held_out(data):
    write_files("many", [f"{1 + n % 2}/{n}.png" for n in range(20)])
    np.savez("many.npz", x_train=noise_split(20).images, y_train=np.arange(20) % 2)
    recipe = f"{data} data.validation=0.3 data.split_seed=5 train.steps=2 model.classes=3"
    result = run(make_job(recipe, network=Network({"output": Dense(3)})))
    settings = dict(each.split("=") for each in data.split()) | {"weights": result.run_dir}
    scores = classicnets.evaluate(settings)
    assert (scores.split, scores.examples) == ("validation", 6)
    assert scores.loss == pytest.approx(result.loss, rel=1e-4)
    assert [classicnets.evaluate(settings, split=s).examples for s in ("train", "all")] == [14, 20]


def test_predictions_neither_replace_labels_nor_pass_for_them():
    write_files("flat", ["a.png", "b.png", "c.png"])
    Path("flat/labels.csv").write_text(table := "file,label\na.png,red\nb.png,blue")
    command = ["predict", "weights=weights", "images=flat"]
    assert [main([*command, f"output=flat/{name}.csv"]) for name in ("labels", "p", "p")] == [
        1,
        0,
        0,
    ]
    assert Path("flat/labels.csv").read_text() == table
    assert len(listed("data=folder data.path=flat").splits["train"].labels) == 2


def test_predict_follows_the_decoding_settings(capsys):
    Image.new("RGBA", (4, 4), (255, 0, 0, 128)).save("veil.png")
    main(["predict", "weights=weights", "images=veil.png", "data.background=0", "output=p.jsonl"])
    red = np.exp(128 / 255)
    assert json.loads(Path("p.jsonl").read_text())["probability"] == pytest.approx(red / (red + 2))


def test_a_class_that_the_weights_lack_is_named():
    Path("photos/blue").rename("photos/teal")
    with pytest.raises(UserError, match="no class 'teal'"):
        classicnets.evaluate({"data.path": "photos"}, data="folder", weights="weights")


def test_wordnet_folders_meet_imagenets_names():
    save_colour_namer(("tench", "stingray", "goldfish"))
    Path("photos/red").rename("photos/n01440764")
    Path("photos/blue").rename("photos/n01443537")
    scores = classicnets.evaluate({"data.path": "photos"}, data="folder", weights=["weights"] * 2)
    assert (scores.accuracy, scores.networks) == (4 / 6, 2)


def test_a_damaged_file_stops_a_score_or_is_counted():
    Path("photos/red/1.png").write_text("")
    settings = {"data": "folder", "data.path": "photos", "weights": "weights"}
    with pytest.raises(UserError, match=r"red/1\.png"):
        classicnets.evaluate(settings)
    scores = classicnets.evaluate(settings | {"data.skip_damaged": True})
    assert (scores.accuracy, scores.skipped_images) == (3 / 5, 1)


def test_predict_reports_a_damaged_file_and_does_the_rest(capsys):
    Path("photos/red/1.png").write_text("")
    assert main(["predict", "weights=weights", "images=photos", "output=labels.csv", "top=2"]) == 1
    assert "photos/red/1.png: the file is empty" in capsys.readouterr().err
    heading, *rows = csv.reader(Path("labels.csv").read_text().splitlines())
    assert heading[:5] == ["path", "index", "label", "probability", "index_2"]
    assert [row[2] for row in rows] == ["blue", "red", "red", "red", "green"]
    assert float(rows[0][3]) == pytest.approx(np.e / (np.e + 2), rel=1e-5)


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(capsys):
    save_colour_namer(("=1+1", "[b]\x1b[2J", "猫"))
    command = ["predict", "weights=weights", "images=photos/*/0.png"]
    for output in ("output=labels.csv", "output=labels.jsonl", "top=3"):
        assert main([*command, output]) == 0
    assert ",'=1+1," in Path("labels.csv").read_text("utf-8")
    assert json.loads(Path("labels.jsonl").read_text().splitlines()[1])["label"] == "=1+1"
    assert "[b]\\x1b[2J" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict images=photos", "Set weights"),
        ("predict weights=weights", "Set images"),
        ("predict weights=weights images=fotos", "no file or folder fotos"),
        ("predict weights=weights images=photos output=a.txt", ".csv or .jsonl"),
        ("predict weights=s3://a images=photos", "no hub 's3'"),
        ("predict weights=torchvision://alexnt images=photos", "Did you mean alexnet"),
        ("predict weights=hf://timm images=photos", "hf://OWNER/NAME"),
        ("evaluate weights=weights data=folder data.path=photos split=val", "no validation"),
        ("predict weights=weights images=photos model=lenet", "their own model"),
        ("predict weights=weights images=photos scales=32", "needs protocol=dense"),
        ("evaluate weights=weights data=folder data.path=photos protocol=dense", "convolutions"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message, capsys):
    assert main(arguments.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
