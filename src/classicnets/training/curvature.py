"""The diagonal of the Gauss-Newton matrix, by the backward pass of the LeNet-5 paper's appendix C.

It is the gradient's own pass with every derivative squared. For a layer that is linear in its
input and in its weights, that is the ordinary pass through the squares of both.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array

from classicnets import layers
from classicnets.errors import require
from classicnets.layers.network import Network, Params
from classicnets.ops.compute import Compute

LINEAR = (layers.Conv, layers.Dense, layers.Local, layers.SparseConv, layers.Subsample, layers.Pad)
POINTWISE = (layers.Relu, layers.Tanh, layers.Sigmoid, layers.ScaledTanh, layers.Dropout)
SUPPORTED = (*LINEAR, *POINTWISE, layers.MaxPool, layers.AvgPool, layers.Rbf)


def check_network(network: Network) -> None:
    others = [name for name, layer in network.layers.items() if not isinstance(layer, SUPPORTED)]
    require(
        not others,
        f"optimizer=levenberg_marquardt cannot estimate the curvature of {', '.join(others)}.",
    )


def curvature(network: Network, params: Params, inputs: Array) -> Params:
    """The mean over `inputs`, for each weight. A shared weight's is the sum over its uses."""
    steps, x = [], inputs
    for name, layer in network.layers.items():
        apply = partial(Network({name: layer}).apply, compute=Compute(dtype=inputs.dtype))
        own = {name: params[name]} if name in params else {}
        steps.append((layer, apply, own, x))
        x = apply(own, x)
    if isinstance(steps[-1][0], layers.Rbf):
        h = jnp.full_like(steps.pop()[-1], 2)  # of a squared distance
    else:
        h = jax.nn.softmax(x) * (1 - jax.nn.softmax(x))  # of the cross-entropy
    h = h / len(inputs)
    diagonal: Params = {}
    for layer, apply, own, x in reversed(steps):
        at = jax.tree.map(jnp.square, (own, x)) if isinstance(layer, LINEAR) else (own, x)
        pull_back = jax.vjp(apply, *at)[1]
        weights, h = pull_back(h)
        diagonal |= weights
        if isinstance(layer, POINTWISE):
            h = pull_back(h)[1]
        elif isinstance(layer, layers.AvgPool):
            h = h / layer.kernel**2
    return diagonal
