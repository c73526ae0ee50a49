import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from classicnets.data.dataset import Dataset, Split
from classicnets.data.order import example_order
from classicnets.data.sources import SAMPLE_FOLDER
from tests.helpers import make_job


def numbered(counts):
    """A data set whose images are their own numbers."""
    labels = np.repeat(np.arange(len(counts)), counts)
    return Dataset("made", (), Split(np.arange(len(labels)).reshape(-1, 1, 1, 1), labels))


def test_validation_takes_its_share_of_each_class_and_nothing_is_in_both():
    dataset = numbered([100, 0, 30, 1]).hold_out(0.2, seed=0)
    assert np.bincount(dataset.validation.labels, minlength=4).tolist() == [20, 0, 6, 0]
    both = np.concatenate([dataset.train.images, dataset.validation.images])
    assert sorted(both.ravel()) == list(range(131))


def test_the_split_seed_decides_what_is_held_out():
    first, again, other = (numbered([50, 50]).hold_out(0.2, s).validation.images for s in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_class_keeps_its_last_example_and_a_share_of_zero_holds_out_nothing():
    assert len(numbered([2, 2]).hold_out(0.9, 0).train) == 2
    assert numbered([5, 5]).hold_out(0, 0).validation is None


def test_the_sample_is_balanced_and_small():
    dataset = make_job("data.validation=0").dataset
    assert np.bincount(dataset.train.labels).tolist() == [600] * 10
    assert np.bincount(dataset.test.labels).tolist() == [100] * 10
    assert dataset.class_names[dataset.train.labels[0]] == "Ankle boot"
    assert sum(file.stat().st_size for file in SAMPLE_FOLDER.iterdir()) < 4e6


@given(st.integers(1, 30), st.integers(0, 2**32 - 1), st.integers(0, 89), st.integers(1, 40))
def test_each_epoch_holds_each_example_once_however_it_is_cut(examples, seed, start, length):
    stream = example_order(examples, seed, 0, 130 * examples)
    assert (np.sort(stream.reshape(-1, examples)) == np.arange(examples)).all()
    piece = example_order(examples, seed, start, start + length)
    assert np.array_equal(piece, stream[start : start + length])


def test_epochs_and_seeds_shuffle_differently():
    epochs = [
        *example_order(50, 0, 0, 100).reshape(2, 50),
        *example_order(50, 1, 0, 100).reshape(2, 50),
    ]
    assert len({tuple(epoch) for epoch in epochs}) == 4
