import jax
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classicnets.ops.backends import CPU, LAX, for_fixed_weights
from classicnets.ops.cpu.conv import conv_by
from classicnets.ops.cpu.plans import candidates
from classicnets.ops.geometry import Window
from tests.helpers import assert_agrees_with_lax, normal, relative_error
from tests.ops.strategies import windows_and_sides


def check_plan(number, window, height, width, groups, inputs, outputs, batch):
    pairs = list(zip(candidates(height, window), candidates(width, window), strict=True))

    def conv(ops, x, kernel):
        if ops is LAX:
            return ops.conv(x, kernel, window, groups)
        return conv_by(*pairs[number % len(pairs)], x, kernel, groups)

    x = normal(batch, height, width, groups * inputs)
    assert_agrees_with_lax(conv, x, normal(window.kernel, window.kernel, inputs, groups * outputs))


@pytest.mark.parametrize(
    "examples", [15, pytest.param(60, marks=[pytest.mark.slow, pytest.mark.long])]
)
def test_any_plan_agrees_with_lax_on_any_geometry(examples):
    @settings(max_examples=examples)
    @given(st.integers(0, 41), windows_and_sides(), st.tuples(*[st.integers(1, 4)] * 4))
    def check(number, geometry, counts):
        check_plan(number, *geometry, *counts)

    check()


@pytest.mark.parametrize(
    "number", [0, 1, -2, -1], ids=["direct", "in pairs", "largest winograd", "fourier"]
)
def test_each_kind_of_plan_agrees_with_lax(number):
    check_plan(number, Window(3, 1, (1, 2)), 13, 17, groups=2, inputs=16, outputs=24, batch=3)


@pytest.mark.parametrize(
    ("side", "inputs", "outputs", "window", "groups"),
    [
        (227, 3, 96, Window(11, 4), 1),
        (27, 96, 256, Window(5, 1, (2, 2)), 2),
        (13, 384, 256, Window(3, 1, (1, 1)), 2),
    ],
)
def test_alexnets_layers_agree_with_lax_on_inputs_that_are_all_positive(
    side, inputs, outputs, window, groups
):
    assert_agrees_with_lax(
        lambda ops, x, kernel: ops.conv(x, kernel, window, groups),
        abs(normal(4, side, side, inputs)),
        normal(window.kernel, window.kernel, inputs // groups, outputs),
    )


@pytest.mark.parametrize(
    ("batch", "inputs", "window", "groups"),
    [
        (1, 64, Window(3, 1, (0, 2)), 1),
        (1, 1, Window(3), 1),
        (1, 32, Window(5, 2, (2, 2)), 1),
        (1, 64, Window(3), 2),
        (5, 64, Window(3), 1),
    ],
)
def test_kept_kernels_agree_with_lax(batch, inputs, window, groups):
    ops, x = for_fixed_weights(lambda kernel: kernel), normal(batch, 19, 26, inputs)
    kernel = normal(window.kernel, window.kernel, inputs // groups, 48)
    y = jax.jit(lambda x, kernel: CPU.leave(ops.conv(CPU.enter(x), kernel, window, groups)))(
        x, kernel
    )
    assert relative_error(y, LAX.conv(x, kernel, window, groups)) < 1e-4
