"""Scoring a split: pad the last batch, mask the padding, sum, and divide once."""

from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from classicnets.data.dataset import Batch, Split
from classicnets.data.preprocessing import Preprocessing
from classicnets.layers.network import Network, Params
from classicnets.ops.compute import Compute
from classicnets.training.devices import Devices, sum_over_devices


@dataclass(frozen=True)
class Scores:
    accuracy: float
    top5_accuracy: float
    loss: float
    examples: int


class Evaluator:
    def __init__(
        self,
        network: Network,
        preprocessing: Preprocessing,
        compute: Compute,
        devices: Devices,
        batch_size: int,
    ) -> None:
        self._devices = devices
        self._batch_size = -(-batch_size // len(devices)) * len(devices)
        self._sums = devices.map(partial(_sums, network, preprocessing, compute))

    def __call__(self, params: Params, split: Split) -> Scores:
        totals, running = np.zeros(4), np.zeros(4)
        for start in range(0, len(split), self._batch_size):
            positions = self._devices.deal(np.arange(start, start + self._batch_size))
            batch = split.batch(np.minimum(positions, len(split) - 1))
            sums = self._sums(params, (batch, positions), np.int32(len(split)))
            # Reading the batch before keeps the devices busy, with no more than two in flight.
            totals += np.asarray(running)
            running = sums
        top1, top5, loss, examples = (totals + np.asarray(running)).tolist()
        return Scores(top1 / examples, top5 / examples, loss / examples, round(examples))


def _sums(
    network: Network,
    preprocessing: Preprocessing,
    compute: Compute,
    params: Params,
    dealt: tuple[Batch, Array],
    count: Array,
) -> Array:
    (images, extents, labels), positions = dealt
    real = positions < count
    logits = network.apply(params, preprocessing(images, extents), compute)
    hits = jax.lax.top_k(logits, min(5, logits.shape[1]))[1] == labels[:, None]
    loss = optax.softmax_cross_entropy_with_integer_labels(logits, labels)
    scores = jnp.stack([hits[:, 0], hits.any(axis=1), loss, real])
    return sum_over_devices(jnp.where(real, scores, 0).sum(axis=1))
