"""Scoring a split: pad the last batch, mask the padding, sum, and divide once."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from classicnets.data.dataset import Batch, Split
from classicnets.data.preprocessing import Preprocessing
from classicnets.inference.scoring import Scores
from classicnets.layers.network import Params
from classicnets.ops.compute import Compute
from classicnets.training.layout import Layout


class Evaluator:
    def __init__(
        self, layout: Layout, preprocessing: Preprocessing, compute: Compute, batch_size: int
    ) -> None:
        self._layout = layout
        self._sums: Any = None
        self._batch_size = -(-batch_size // layout.shares) * layout.shares
        self._function = partial(_sums, layout, preprocessing, compute)

    def __call__(
        self, params: Params, split: Split, between: Callable[[], None] | None = None
    ) -> Scores:
        """`params` are as the layout has spread them. `between` is called before each batch."""
        layout, totals, running = self._layout, np.zeros(4), np.zeros(4)
        self._sums = self._sums or layout.devices.map(self._function, layout.axes(params))
        for start in range(0, len(split), self._batch_size):
            if between:
                between()
            positions = layout.deal(np.arange(start, start + self._batch_size, dtype=np.int32))
            batch = split.batch(np.minimum(positions, len(split) - 1))
            sums = self._sums(params, (batch, positions), np.int32(len(split)))
            layout.devices.settle(sums)
            # Reading the batch before keeps the devices busy, with no more than two in flight.
            totals += np.asarray(running)
            running = sums
        top1, top5, loss, examples = (totals + np.asarray(running)).tolist()
        return Scores(top1 / examples, top5 / examples, loss / examples, round(examples))


def _sums(
    layout: Layout,
    preprocessing: Preprocessing,
    compute: Compute,
    params: Params,
    dealt: tuple[Batch, Array],
    count: Array,
) -> Array:
    (images, extents, labels), positions = dealt
    real = positions < count
    logits = layout.network.apply(params, preprocessing(images, extents), compute)
    hits = jax.lax.top_k(logits, min(5, logits.shape[1]))[1] == labels[:, None]
    loss = optax.softmax_cross_entropy_with_integer_labels(logits, labels)
    scores = jnp.stack([hits[:, 0], hits.any(axis=1), loss, real])
    sums = jnp.where(real, scores, 0).sum(axis=1)
    return jax.lax.psum(sums, layout.batch_axis) if layout.batch_axis else sums
