"""A network as plain data, and back. Only our own layer types can be named."""

import dataclasses
from typing import Any

from classicnets import layers
from classicnets.errors import require
from classicnets.layers import Layer, Network

LAYER_TYPES = {
    name: kind
    for name, kind in vars(layers).items()
    if isinstance(kind, type) and Layer in kind.__mro__[1:]
}


def to_table(network: Network) -> list[dict[str, Any]]:
    return [
        {"name": name, "type": type(layer).__name__, **_arguments(layer)}
        for name, layer in network.layers.items()
    ]


def from_table(table: list[dict[str, Any]]) -> Network:
    named = {}
    for row in table:
        arguments = {key: tuple(v) if isinstance(v, list) else v for key, v in row.items()}
        name, kind = str(arguments.pop("name")), str(arguments.pop("type"))
        require(kind in LAYER_TYPES, f"layer {name} has the unknown type {kind}")
        named[name] = LAYER_TYPES[kind](**arguments)
    return Network(named)


def _arguments(layer: Layer) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(layer))
    return {name: getattr(layer, name) for name in names if name not in ("name", "parent")}
