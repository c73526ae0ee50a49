import csv
from pathlib import Path

import pytest

from classicnets import UserError
from classicnets.commands.main import main
from classicnets.config.compose import compose
from classicnets.studies import launching
from classicnets.studies.jobs import Sweep, job_name
from classicnets.studies.ranking import Ranking


def test_arms_are_ranked_by_their_mean_over_seeds():
    sweep = Sweep.open("sweep")
    scores = {"=a": [0.5, 0.7], "b": [0.65, None], "c": [None, None], "d": [0.1, 0.9]}
    for value, accuracies in scores.items():
        for seed, accuracy in enumerate(accuracies):
            record = sweep.enter({"model": "lenet", "key": value, "seed": str(seed)}, None)
            record.validation_accuracy, record.error = accuracy, None if accuracy else "broke"
            sweep.save(record)
    Ranking.of(sweep).save()
    assert [row[:6] for row in csv.reader(Path("sweep/sweep.csv").read_text().splitlines())] == [
        ["rank", "key", "validation_accuracy", "deviation", "seeds", "failed"],
        ["1", "b", "0.65", "", "1", "1"],
        ["2", "'=a", "0.6", "0.141421", "2", "0"],
        ["3", "d", "0.5", "0.565685", "2", "0"],
        ["", "c", "", "", "0", "2"],
    ]
    assert not Sweep.open("sweep").jobs()


def test_names_are_plain_short_and_different():
    assert job_name({"optimizer.lr": "0.1", "seed": "0"}) == "optimizer.lr-0.1_seed-0"
    values = ["a/b", "a b", "ab", "AB", "../..", "é", "x" * 999, "x" * 998]
    names = {job_name({"data.path": value}) for value in values}
    assert len(names) == len(values)
    assert all(len(name) < 255 and not {*"/= "} & {*name} for name in names)


def test_the_same_settings_find_their_folder_however_they_are_spelt():
    spellings = [{"optimizer.lr": "0.1"}, {"optimizer.lr": "1e-1", "seed": "0", "profile": "true"}]
    records = [
        Sweep.open("sweep").enter(each, compose(f"{key}={value}" for key, value in each.items()))
        for each in spellings
    ]
    assert [record.name for record in records] == ["optimizer.lr-0.1"] * 2


@pytest.mark.parametrize(
    ("argument", "paths"),
    [
        ("data.path=é (1),b", ["é (1)", "b"]),
        ("data.path=a,b", ["a,b"]),  # which exists
        ("weights=runs/lr=1,hf://a/b", ["runs/lr=1", "hf://a/b"]),
    ],
)
def test_paths_can_be_swept(argument, paths, monkeypatch):
    Path("a,b").mkdir()
    seen = []

    def run_job(sweep, overrides, settings, _):
        seen.append(settings.data.path or settings.weights[0])
        return sweep.enter(overrides, settings)

    monkeypatch.setattr("classicnets.commands.sweep.run_job", run_job)
    main(["train", "-m", argument])
    assert seen == paths


def test_a_folder_with_other_files_is_left_alone():
    Path("notes.txt").touch()
    with pytest.raises(UserError, match="is no sweep"):
        Sweep.open(".")


def test_jobs_side_by_side_get_a_gpu_each(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    with launching._own_gpu() as first, launching._own_gpu() as second:
        assert [each["CUDA_VISIBLE_DEVICES"] for each in (first, second)] == ["3", "5"]
    with launching._own_gpu() as third:
        assert third == first


def test_a_job_that_is_killed_is_a_failure_with_its_cause(monkeypatch):
    monkeypatch.setattr(launching, "WORKER", ["sh", "-c", "kill -9 $$"])
    assert "Killed" in launching.run_job(Sweep.open("sweep"), {}, compose([])).error
