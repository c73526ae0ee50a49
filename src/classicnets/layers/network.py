"""A network is a table of named layers."""

import bisect
import math
import zlib
from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Array, Float, Key

from classicnets.errors import UserError, require
from classicnets.layers.activations import Relu
from classicnets.layers.base import STATISTICS, Context, Layer, Shape, TooSmallError, format_shape
from classicnets.layers.linear import Local
from classicnets.layers.module import Module
from classicnets.layers.pooling import MaxPool
from classicnets.ops.backends import LAX
from classicnets.ops.compute import Compute
from classicnets.settings import MAX_SIZE

Params = dict[str, dict[str, Any]]
"""Arrays by layer name and role, such as params["conv1"]["kernel"] or ["batch_stats/mean"]."""


class Row(NamedTuple):
    """One layer as it is for a given input."""

    name: str
    layer: Layer
    input: Shape
    output: Shape
    parameters: int
    multiply_adds: int


class Network:
    def __init__(self, layers: Mapping[str, nn.Module]) -> None:
        for name in layers:
            require("/" not in name, f"a layer cannot be called {name}, with a slash")
            require(
                isinstance(layers[name], nn.Module),
                f"Layer {name} must be an instance of a Flax Linen module, not {layers[name]!r}.",
            )
        self.layers: Mapping[str, Layer] = {
            name: layer if isinstance(layer, Layer) else Module(layer)
            for name, layer in layers.items()
        }

    def init(self, key: Key[Array, ""], shape: Shape) -> Params:
        """Fresh weights for inputs of `shape`. A layer's depend on the key and its name alone."""
        params = {}
        for name, layer, inputs, _ in self.walk(shape):
            variables = layer.init(_fold_name(key, name), jnp.zeros((1, *inputs)), Context(LAX))
            if arrays := _flat(variables):
                params[name] = arrays
        return params

    def apply(
        self,
        params: Params,
        images: Float[Array, "batch height width channel"],
        compute: Compute,
        keys: Key[Array, " batch"] | None = None,
    ) -> Array:
        """The last layer's output, in float32 at least. Give a key an example to train."""
        return self.forward(params, images, compute, keys)[0]

    def forward(
        self,
        params: Params,
        images: Array,
        compute: Compute,
        keys: Array | None,
        frozen: Container[str] = (),
        batch_axis: str | None = None,
    ) -> tuple[Array, Params]:
        """The same, with the new statistics of the layers that keep some and are not `frozen`."""
        x: Any = compute.ops.enter(images.astype(compute.dtype))
        statistics = {}
        for name, layer in self._in_running_order():
            own = None if keys is None else _fold_names(keys, name)
            learns = keys is not None and name not in frozen
            with jax.named_scope(name):
                x, changed = layer.apply(
                    _nested(params.get(name, {})),
                    x,
                    Context(compute.ops, own, learns, batch_axis),
                    rngs={} if own is None else {"dropout": own[0]},  # for a user's module
                    mutable=[STATISTICS],
                )
            if learns and (arrays := _flat(changed)):
                statistics[name] = arrays
        return compute.ops.leave(x).astype(jnp.promote_types(x.dtype, jnp.float32)), statistics

    def _in_running_order(self) -> list[tuple[str, Layer]]:
        """A ReLU and the max pooling after it commute, and pooling first leaves less to rectify."""
        rows = list(self.layers.items())
        for n in range(len(rows) - 1):
            if type(rows[n][1]) is Relu and type(rows[n + 1][1]) is MaxPool:
                rows[n], rows[n + 1] = rows[n + 1], rows[n]
        return rows

    def split(self, count: int) -> tuple[Network, Network]:
        """The first `count` layers, and the others."""
        rows = list(self.layers.items())
        return Network(dict(rows[:count])), Network(dict(rows[count:]))

    def walk(self, shape: Shape) -> Iterator[tuple[str, Layer, Shape, Shape]]:
        """Each name and layer, with its input and output shape."""
        for name, layer in self.layers.items():
            try:
                output = layer.output_shape(shape)
            except UserError as error:
                raise type(error)(f"{name} {error}") from None
            yield name, layer, shape, output
            shape = output

    def check(self, shape: Shape) -> None:
        """Refuse an input that is too small, and name the smallest that is not."""

        def problem(shape: Shape) -> TooSmallError | None:
            try:
                list(self.walk(shape))
            except TooSmallError as error:
                return error
            except UserError as error:
                raise UserError(f"Layer {error}.") from error.__cause__
            return None

        if error := problem(shape):
            sides = range(MAX_SIZE)
            least = bisect.bisect(sides, False, key=lambda n: not problem((n, n, shape[2])))
            raise UserError(
                f"A {format_shape(shape[:2])} input is too small for this network: {error}. "
                f"Set model.size to {least} or more; the images are resized to it."
            )

    def param_shapes(self, shape: Shape) -> Params:
        """The weights' shapes and types, with nothing allocated."""
        shapes: Params = jax.eval_shape(lambda: self.init(jax.random.key(0), shape))
        return shapes

    def rows(self, shape: Shape) -> list[Row]:
        params = self.param_shapes(shape)
        rows = []
        for name, layer, inputs, output in self.walk(shape):
            arrays = params.get(name, {})
            sizes = {role: array.size for role, array in arrays.items() if is_learned(role)}
            uses = 1 if isinstance(layer, Local) else math.prod(output[:-1])
            multiply_adds = uses * sum(n for role, n in sizes.items() if role.endswith("kernel"))
            rows.append(Row(name, layer, inputs, output, sum(sizes.values()), multiply_adds))
        return rows


def is_learned(role: str) -> bool:
    return not role.startswith(f"{STATISTICS}/")


def merged(params: Params, changes: Params) -> Params:
    return {name: arrays | changes.get(name, {}) for name, arrays in params.items()}


def _flat(variables: Any) -> dict[str, Any]:
    """Flax's nested variables, by role."""
    arrays = flatten_dict(variables, sep="/").items()
    kept = ((role, x) for role, x in arrays if role.startswith(("params/", f"{STATISTICS}/")))
    return {role.removeprefix("params/"): array for role, array in kept}


def _nested(arrays: dict[str, Any]) -> Any:
    return unflatten_dict(
        {"params/" * is_learned(role) + role: x for role, x in arrays.items()}, "/"
    )


def _fold_name(key: Array, name: str) -> Array:
    return jax.random.fold_in(key, zlib.crc32(name.encode()))


_fold_names = jax.vmap(_fold_name, in_axes=(0, None))
