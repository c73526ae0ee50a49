"""The optimizers, as Optax transformations. The rate is an argument, and no part of their state."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax.typing import ArrayLike

from classicnets.layers.network import Params
from classicnets.settings import Momentum, OptimizerKind, OptimizerSettings


class Curvature(NamedTuple):
    """An estimate of each weight's second derivative, which the loop renews before each epoch."""

    diagonal: Params


def optimizer(
    settings: OptimizerSettings, rate: ArrayLike, norm: Callable[[Params], Any] = optax.tree.norm
) -> optax.GradientTransformation:
    """Clip by `norm`, add the decay, and then update. With d = gradient + decay * w:

    SGD, the paper's form:  v <- momentum * v - rate * d;  w <- w + v
    SGD, PyTorch's form:    v <- momentum * v + d;         w <- w - rate * v
    Levenberg-Marquardt:    w <- w - rate / (mu + curvature) * d
    """

    def clip(gradient: Params, _: Params) -> Params:
        if not (most := settings.clip_norm):
            return gradient
        return optax.tree.scale(most / jnp.maximum(norm(gradient), most), gradient)

    def hurry_biases(updates: Params, _: Params) -> Params:
        factors = _by_role(updates, lambda role: settings.bias_lr if role.endswith("bias") else 1)
        return optax.tree.mul(updates, factors)

    def kernels(params: Params) -> Params:
        return _by_role(params, lambda role: role.endswith("kernel"))

    decay = optax.add_decayed_weights(
        settings.weight_decay, None if settings.decay_biases else kernels
    )
    scale, trace = optax.scale_by_learning_rate(rate), optax.trace(settings.momentum)
    if settings.kind is OptimizerKind.levenberg_marquardt:
        update = scale, scale_by_curvature(settings.mu)
    else:
        update = (scale, trace) if settings.form is Momentum.paper else (trace, scale)
    return optax.chain(optax.stateless(clip), decay, optax.stateless(hurry_biases), *update)


def scale_by_curvature(mu: float) -> optax.GradientTransformation:
    """The stochastic diagonal Levenberg-Marquardt method of LeNet-5: u <- u / (mu + curvature)."""

    def update(
        updates: Params, state: Curvature, _: Params | None = None
    ) -> tuple[Params, Curvature]:
        return jax.tree.map(lambda u, h: u / (mu + h), updates, state.diagonal), state

    return optax.GradientTransformation(lambda w: Curvature(optax.tree.zeros_like(w)), update)


def _by_role(params: Params, value: Callable[[str], Any]) -> Params:
    return {name: {role: value(role) for role in arrays} for name, arrays in params.items()}
