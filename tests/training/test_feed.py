from pathlib import Path

import jax
import numpy as np
import pytest

import classicnets
from classicnets import UserError
from classicnets.layers import Dense, Network
from classicnets.training import feed
from classicnets.training.running import run
from classicnets.training.trainer import Trainer
from tests.helpers import encoded, make_job, picture, relative_error, write_files

RECIPE = "data=folder data.path=photos train.batch_size=4 train.steps=9 model.channels=3"
DAMAGED = {
    "a/half.jpg": encoded(picture(), "JPEG")[:700],
    "b/empty.png": "",
    "b/page.jpg": "<html>",
}


@pytest.fixture(autouse=True)
def _photos():
    files = {f"{'ab'[n % 2]}/{n}.png": encoded(picture(n, 20 + n, 44 - n)) for n in range(22)}
    write_files("photos", files)


def job(overrides=""):
    return make_job(f"{RECIPE} {overrides}", network=Network({"out": Dense(2, std=0.01)}))


def weights(overrides):
    trainer = Trainer(job(overrides))
    for stop in (4, 9):
        list(trainer.advance(stop))
    return jax.device_get(trainer.state.params)


@pytest.mark.parametrize("recipe", ["augment=photos", "augment=resized_crop parallel.devices=2"])
def test_the_device_the_cache_and_the_stream_give_the_same_run(recipe, monkeypatch):
    monkeypatch.setattr(feed, "DISPATCH_STEPS", 3)
    assert feed.Feed(job(recipe)).resident is not None
    resident = weights(recipe)
    monkeypatch.setattr(feed, "RESIDENT_BYTES", 0)
    monkeypatch.setattr(feed, "RESIDENT_SHARE", 0)
    cached, streamed = (weights(f"{recipe} data.stream={stream}") for stream in (False, True))
    assert relative_error(cached, resident) < 1e-6
    assert relative_error(streamed, cached) == 0


@pytest.mark.parametrize(("spare", "resident"), [(0, True), (-1, False)])
def test_a_set_may_take_an_eighth_of_an_accelerator(spare, resident, monkeypatch):
    own = job()
    pixels = own.dataset.train.batch(slice(None)).images.nbytes
    monkeypatch.setattr(feed, "RESIDENT_BYTES", 0)
    monkeypatch.setattr(type(own.devices), "own_bytes", 8 * pixels + spare)
    assert (feed.Feed(own).resident is not None) == resident


@pytest.mark.parametrize(("tuned", "steps"), [(True, 1), (False, 4)])
def test_dear_steps_share_a_dispatch_only_where_the_allocator_is_untuned(tuned, steps, monkeypatch):
    monkeypatch.setattr(feed.allocator, "is_tuned", lambda: tuned)
    assert feed.steps_per_dispatch(make_job("model=alexnet")) == steps


@pytest.mark.slow
def test_worker_processes_give_the_same_batches():
    threads, processes = (feed.Feed(job(f"data.stream=true data.processes={n}")) for n in (0, 2))
    stop = 3 * threads.height
    for one, other in zip(threads.stacks(0, stop), processes.stacks(0, stop), strict=True):
        np.testing.assert_equal(*jax.device_get([tuple(one), tuple(other)]))


def test_a_file_that_breaks_during_a_run_ends_it_by_name():
    trainer = Trainer(job("data.stream=true data.validation=0.1"))
    broken = trainer.job.dataset.train.images.name(0)
    Path(broken).write_text("")
    with pytest.raises(UserError, match=f"{broken}: the file is empty"):
        list(trainer.advance(9))


def test_damaged_files_stop_the_run_before_it_starts_or_are_counted(capsys):
    write_files("photos", DAMAGED)
    with pytest.raises(UserError, match=r"photos/a/half.jpg: .*2 more.* data.skip_damaged=true"):
        job()
    result = run(job("data.skip_damaged=true"))
    assert (result.skipped_images, result.split, result.examples) == (3, "validation", 2)
    assert "Skipped 3 damaged" in capsys.readouterr().out


def test_skipping_a_file_shifts_no_label():
    write_files("photos", DAMAGED)
    train = job("data.skip_damaged=true").dataset.train
    assert [train.images.name(n).split("/")[1] for n in range(20)] == [
        "ab"[n] for n in train.labels
    ]


@pytest.mark.parametrize("augment", ["scale_jitter", "distortions"])
def test_other_recipes_train_and_keep_their_decoding_with_the_weights(augment):
    result = run(job(f"augment={augment} data.background=7 data.exif_orientation=false"))
    decoding = classicnets.load(result.run_dir).preprocessing.decoding
    assert (decoding.background, decoding.exif_orientation) == (7, False)


def test_a_held_out_whole_image_is_scored_on_its_central_square():
    whole, square = (job(f"augment=resized_crop {more}") for more in ("", "augment.area=null"))
    inputs = []
    for each in (whole, square):
        images, extents, _ = each.dataset.validation.batch(slice(None))
        inputs.append(np.float32(each.preprocessing.square(images, extents)))
    assert abs(inputs[0] - inputs[1]).max() < 1.1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("data.validation=0", "no validation or test images"),
        ("data.path=photos/a", "have no labels"),
        ("run_dir=photos", "not empty"),
    ],
)
def test_a_run_that_could_not_finish_does_not_start(overrides, message):
    with pytest.raises(UserError, match=message):
        job(overrides)


def test_four_class_folders_do_not_fit_three_outputs():
    write_files("photos", ["c/1.png", "d/2.png"])
    with pytest.raises(UserError, match="out of range for 3 classes"):
        job("model.classes=3")
