"""A network as plain data, and back. Only our own layer types can be named."""

import dataclasses
import math
import typing
from collections.abc import Mapping, Sequence
from types import UnionType
from typing import Any

import flax.linen as nn

from classicnets import layers
from classicnets.errors import UserError, require, unknown
from classicnets.layers import Layer, Module, Network

LAYER_TYPES = {
    name.lower(): kind
    for name, kind in vars(layers).items()
    if isinstance(kind, type) and Layer in kind.__mro__[1:]
}
MAY_BE_ZERO = ("pad", "inputs", "width")
BOUNDS = {"rate": (0, 0.99), "momentum": (0, 1), "std": (0, math.inf), "k": (1e-9, math.inf)}
BOUNDS |= {"alpha": (0, math.inf), "epsilon": (1e-12, 1)}


def to_table(network: Network) -> list[dict[str, Any]]:
    return [
        {"name": name, "type": type(layer).__name__, **_arguments(layer)}
        for name, layer in network.layers.items()
    ]


def from_table(
    table: Sequence[Mapping[str, Any]], modules: Mapping[str, nn.Module] | None = None
) -> Network:
    """A table only names a user's module. `modules` supplies it, by its layer's name."""
    named: dict[str, nn.Module] = {}
    for row in table:
        arguments = {str(key): _frozen(value) for key, value in row.items()}
        name, kind = str(arguments.pop("name")), str(arguments.pop("type"))
        require(name not in named, f"two layers are called {name}")
        require(
            kind.lower() in LAYER_TYPES,
            f"layer {name} has the unknown type {kind}. "
            f"Choose from: {', '.join(each.__name__ for each in LAYER_TYPES.values())}",
        )
        if LAYER_TYPES[kind.lower()] is not Module:
            named[name] = _layer(name, LAYER_TYPES[kind.lower()], arguments)
        elif modules and name in modules:
            named[name], given = modules[name], type(modules[name]).__name__
            stored = str(arguments.get("module", given)).rpartition(".")[2]
            require(given == stored, f"layer {name} is a module of the class {stored}, not {given}")
        else:
            raise UserError(
                f"layer {name} is your own module {arguments.get('module', '')}. Supply it with "
                f"modules.{name}=package.Class, or in Python with modules={{'{name}': module}}"
            )
    return Network(named)


def _layer(name: str, kind: type[Layer], arguments: dict[str, Any]) -> Layer:
    fields = {field.name: field for field in _fields(kind)}
    for key, value in arguments.items():
        require(key in fields, f"layer {name}: {unknown('argument', key, fields)}"[:-1])
        least, most = BOUNDS.get(key, (-math.inf, math.inf))
        fits = _is_a(value, fields[key].type, least=0 if key in MAY_BE_ZERO else 1)
        fits = fits and (not isinstance(value, int | float) or least <= value <= most)
        wanted = _in_words(fields[key].type) + f" from {least} to {most}" * (key in BOUNDS)
        require(fits, f"layer {name} cannot have {key}: {value!r}. It takes {wanted}")
    missing = [
        k for k, f in fields.items() if f.default is dataclasses.MISSING and k not in arguments
    ]
    require(not missing, f"layer {name} needs {' and '.join(missing)}")
    return kind(**arguments)


def _is_a(value: Any, annotation: Any, least: int) -> bool:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        return value in parts
    if origin in (UnionType, typing.Union):
        return any(_is_a(value, part, least) for part in parts)
    if origin is tuple:
        sized = isinstance(value, tuple) and (len(value) == len(parts) or ... in parts)
        return sized and bool(value) and all(_is_a(each, parts[0], least) for each in value)
    if annotation is float:
        return type(value) in (int, float) and math.isfinite(value)
    return type(value) is annotation and (annotation is not int or value >= least)


def _in_words(annotation: Any) -> str:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Literal, UnionType, typing.Union):
        return " or ".join(map(_in_words, parts))
    words = {int: "one whole number", float: "a number", bool: "true or false", tuple: "a list"}
    return (words | {type(None): "null"}).get(origin or annotation, str(annotation))


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _fields(kind: type[Layer]) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(kind) if field.name not in ("name", "parent")]


def _arguments(layer: Layer) -> dict[str, Any]:
    if isinstance(layer, Module):
        return {"module": type(layer.module).__qualname__}
    return {field.name: getattr(layer, field.name) for field in _fields(type(layer))}
