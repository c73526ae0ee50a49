from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from classicnets.layers import Conv, Network, Relu
from classicnets.ops.backends import CPU, LAX
from classicnets.ops.compute import Compute

BLOCK = Conv(8, 1), Relu()


@pytest.mark.parametrize("ops", [CPU, LAX], ids=lambda ops: ops.name)
def test_only_positive_inputs_pass_forward_and_back(ops):
    y, backward = jax.vjp(ops.relu, jnp.array([-2.0, 0.0, 1e-30, 3.0]))
    np.testing.assert_array_equal(y, np.float32([0, 0, 1e-30, 3]))
    np.testing.assert_array_equal(backward(jnp.array([5.0, 6.0, 7.0, 8.0]))[0], [0, 0, 7, 8])


def test_the_tuned_gradient_needs_a_smaller_workspace():
    layers = {f"{n}{kind}": layer for n in range(6) for kind, layer in enumerate(BLOCK)}
    network, shape = Network(layers), (16, 16, 8)

    def workspace(ops):
        gradient = jax.jit(jax.grad(lambda *x: network.apply(*x, Compute(ops)).sum()))
        program = gradient.lower(network.param_shapes(shape), jnp.ones((8, *shape))).compile()
        return program.memory_analysis().temp_size_in_bytes

    assert workspace(CPU) < workspace(replace(CPU, relu=LAX.relu))
