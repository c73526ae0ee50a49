"""The order of the training examples: shuffled epochs, one after the other, without end."""

import functools

import numpy as np
from jaxtyping import Int


def example_order(
    examples: int, seed: int, start: int, stop: int, reshuffle: bool = True
) -> Int[np.ndarray, " position"]:
    """The examples at positions `start` to `stop` of the stream.

    A batch may span two epochs, so none is short and no example is dropped.
    """
    pieces = (
        _shuffle(examples, seed, epoch * reshuffle)[
            max(0, start - epoch * examples) : stop - epoch * examples
        ]
        for epoch in range(start // examples, -(-stop // examples))
    )
    return np.concatenate(list(pieces))


@functools.lru_cache(maxsize=2)
def _shuffle(examples: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(examples)
