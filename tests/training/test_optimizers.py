import jax.numpy as jnp
import optax
import pytest

from classicnets.settings import Momentum, OptimizerSettings
from classicnets.training.optimizers import optimizer


def trajectory(start, gradient, rates, role="kernel", **settings):
    settings = OptimizerSettings(momentum=0.9, **settings)
    params, grads = ({"layer": {role: jnp.float32(value)}} for value in (start, gradient))
    state, values = optimizer(settings, 0.0).init(params), []
    for rate in rates:
        updates, state = optimizer(settings, rate).update(grads, state, params)
        params = optax.apply_updates(params, updates)
        values.append(float(params["layer"][role]))
    return pytest.approx(values)


@pytest.mark.parametrize("form", Momentum)
def test_decay_joins_the_gradient_before_momentum(form):
    assert trajectory(1, 0, [0.1, 0.1], weight_decay=0.5, form=form) == [0.95, 0.8575]


def test_biases_decay_only_on_request():
    assert trajectory(1, 0, [0.1], "bias", weight_decay=0.5) == [1]
    assert trajectory(1, 0, [0.1], "bias", weight_decay=0.5, decay_biases=True) == [0.95]


def test_the_two_forms_part_when_the_rate_changes():
    assert trajectory(0, 1, [0.1, 0.01], form=Momentum.paper) == [-0.1, -0.2]
    assert trajectory(0, 1, [0.1, 0.01], form=Momentum.pytorch) == [-0.1, -0.119]


def test_clipping_limits_the_gradient_and_not_the_decay():
    assert trajectory(10, 50, [0.1], clip_norm=2.0, weight_decay=0.5) == [10 - 0.1 * (2 + 5)]
    assert trajectory(0, 1, [0.1], clip_norm=2.0) == [-0.1]
