"""A network is a table of named layers."""

import bisect
import math
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Key

from classicnets.errors import UserError
from classicnets.layers.base import Context, Layer, Shape, TooSmallError, format_shape
from classicnets.ops.backends import LAX
from classicnets.ops.compute import Compute
from classicnets.settings import MAX_SIZE

Params = dict[str, dict[str, Any]]
"""Arrays by layer name and role, such as params["conv1"]["kernel"]."""


class Row(NamedTuple):
    """One layer as it is for a given input."""

    name: str
    layer: Layer
    input: Shape
    output: Shape
    parameters: int
    multiply_adds: int


@dataclass(frozen=True, eq=False)
class Network:
    layers: Mapping[str, Layer]

    def init(self, key: Key[Array, ""], shape: Shape) -> Params:
        """Fresh weights for inputs of `shape`. A layer's depend on the key and its name alone."""
        params = {}
        for name, layer, inputs, _ in self.walk(shape):
            variables = layer.init(_fold_name(key, name), jnp.zeros((1, *inputs)), Context(LAX))
            if variables:
                params[name] = dict(variables["params"])
        return params

    def apply(
        self,
        params: Params,
        images: Float[Array, "batch height width channel"],
        compute: Compute,
        keys: Key[Array, " batch"] | None = None,
    ) -> Array:
        """The last layer's output, in float32 at least. Give a key an example to train."""
        x: Any = compute.ops.enter(images.astype(compute.dtype))
        for name, layer in self.layers.items():
            context = Context(compute.ops, None if keys is None else _fold_names(keys, name))
            with jax.named_scope(name):
                x = layer.apply({"params": params.get(name, {})}, x, context)
        return compute.ops.leave(x).astype(jnp.promote_types(x.dtype, jnp.float32))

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
            sizes = {role: array.size for role, array in params.get(name, {}).items()}
            multiply_adds = sizes.get("kernel", 0) * math.prod(output[:-1])
            rows.append(Row(name, layer, inputs, output, sum(sizes.values()), multiply_adds))
        return rows


def _fold_name(key: Array, name: str) -> Array:
    return jax.random.fold_in(key, zlib.crc32(name.encode()))


_fold_names = jax.vmap(_fold_name, in_axes=(0, None))
