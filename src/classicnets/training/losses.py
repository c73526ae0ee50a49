"""What training minimises, for each example."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int

from classicnets.settings import Loss, TrainSettings


def example_losses(
    settings: TrainSettings, outputs: Float[Array, "batch classes"], labels: Int[Array, " batch"]
) -> Float[Array, " batch"]:
    """With y the distances that LeNet-5 outputs (here negated), its equations 8 and 9 are

    distance:  y[label]
    map:       y[label] + log(exp(-j) + sum(exp(-y)))
    """
    if settings.loss is Loss.cross_entropy:
        return optax.softmax_cross_entropy_with_integer_labels(outputs, labels)
    distances = -jnp.take_along_axis(outputs, labels[:, None], axis=1)[:, 0]
    if settings.loss is Loss.distance:
        return distances
    return distances + jnp.logaddexp(-settings.map_j, jax.nn.logsumexp(outputs, axis=1))
