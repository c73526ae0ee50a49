import numpy as np
import pytest
from hypothesis import example, given, settings

from classicnets.ops.geometry import Window
from tests.helpers import assert_agrees_with_lax, normal
from tests.ops.strategies import windows_and_sides


@pytest.mark.parametrize("name", ["max_pool", "sum_pool"])
@pytest.mark.parametrize(
    "examples", [10, pytest.param(40, marks=[pytest.mark.slow, pytest.mark.long])]
)
def test_pooling_agrees_with_lax_on_any_geometry(name, examples):
    @settings(max_examples=examples)
    @given(windows_and_sides(largest_kernel=6, pooling=True))
    @example((Window(3, 2), 13, 14))
    @example((Window(2, 3, (1, 0)), 9, 7))
    def check(geometry):
        window, height, width = geometry
        x = normal(3, height, width, 2)
        assert_agrees_with_lax(lambda ops, x: getattr(ops, name)(x, window), x, bound=1e-6)

    check()


def test_ties_go_to_the_same_entry_as_in_lax():
    x = np.sign(normal(2, 9, 9, 3))
    assert_agrees_with_lax(lambda ops, x: ops.max_pool(x, Window(3, 2)), x, bound=1e-6)


@pytest.mark.parametrize("name", ["max_pool", "sum_pool"])
def test_a_window_may_be_as_large_as_the_map(name):
    x = normal(2, 28, 28, 3)
    assert_agrees_with_lax(lambda ops, x: getattr(ops, name)(x, Window(27, 1)), x, bound=1e-5)
