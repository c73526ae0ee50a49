"""Stochastic gradient descent with momentum and weight decay."""

from typing import Any

import optax
from jax.typing import ArrayLike

from classicnets.layers.network import Params
from classicnets.settings import Momentum, OptimizerSettings


def sgd(settings: OptimizerSettings, rate: ArrayLike) -> optax.GradientTransformation:
    """One update at `rate`, which is no part of the state. With d = gradient + decay * w:

    paper:    v <- momentum * v - rate * d;  w <- w + v
    pytorch:  v <- momentum * v + d;         w <- w - rate * v
    """
    clip = optax.clip_by_global_norm(settings.clip_norm) if settings.clip_norm else optax.identity()
    mask = None if settings.decay_biases else _kernels
    decay = optax.add_decayed_weights(settings.weight_decay, mask)
    scale, trace = optax.scale_by_learning_rate(rate), optax.trace(settings.momentum)
    momentum = (scale, trace) if settings.form is Momentum.paper else (trace, scale)
    return optax.chain(clip, decay, *momentum)


def _kernels(params: Params) -> Any:
    return {name: {role: role == "kernel" for role in arrays} for name, arrays in params.items()}
