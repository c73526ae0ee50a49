import jax.numpy as jnp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classicnets.layers import Lrn, Network
from classicnets.ops.backends import CPU, LAX
from classicnets.ops.compute import Compute
from classicnets.ops.geometry import Response
from tests.helpers import assert_agrees_with_lax, normal


@settings(max_examples=15)
@given(st.integers(1, 9), st.integers(1, 3), st.integers(1, 8), st.sampled_from([0.75, 0.5, 1.1]))
def test_lrn_agrees_with_lax(size, groups, channels, beta):
    response = Response(size, 2.0, 1e-4, beta)
    x = 100 * normal(2, 3, 4, groups * channels)  # small values would hide a wrong sum
    assert_agrees_with_lax(lambda ops, x: ops.lrn(x, response, groups), x, bound=1e-5)


@pytest.mark.parametrize("ops", [CPU, LAX])
@pytest.mark.parametrize("groups", [1, 2])
def test_alpha_is_not_divided_and_the_window_ends_with_its_group(ops, groups):
    x = jnp.full((1, 1, 1, 5 * groups), 100.0)
    y = Network({"norm": Lrn(groups=groups)}).apply({}, x, Compute(ops))
    # 100 / (2 + 1e-4 * 100^2 * n)^0.75 for n = 3, 4 and 5 neighbours.
    assert y.ravel().tolist() == pytest.approx(
        [29.91, 26.08, 23.24, 26.08, 29.91] * groups, abs=0.01
    )
