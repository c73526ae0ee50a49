"""Starting from another network's weights, and choosing the layers that stay as they are."""

import fnmatch
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from classicnets.classifier import Classifier
from classicnets.errors import UserError, require, unknown
from classicnets.layers import Conv, Dense, Module, Network, Rbf
from classicnets.layers.base import Shape, format_shape
from classicnets.layers.network import Params
from classicnets.models.lenet5 import codes

FEATURES = "features"
HEADS = Conv, Dense, Module, Rbf


@dataclass(frozen=True, eq=False)
class Start:
    """The layers that begin with `given` weights, and those that are `frozen`."""

    given: Params = field(default_factory=dict)
    frozen: frozenset[str] = frozenset()


def head_name(network: Network) -> str:
    """That of the layer which decides the number of outputs."""
    names = [n for n, layer in network.layers.items() if isinstance(layer, HEADS)]
    return (names or list(network.layers))[-1]


def with_classes(network: Network, classes: int) -> Network:
    """The network with a head of `classes` outputs."""
    head = network.layers[name := head_name(network)]
    if isinstance(head, Dense | Conv):
        head = head.clone(features=classes, std=0.01, bias=0.0, draw="normal")
    elif isinstance(head, Rbf) and len(head.codes) != classes:
        head = Rbf(codes(classes))
    return Network({**network.layers, name: head})


def given_weights(
    source: Classifier,
    network: Network,
    shape: Shape,
    class_names: Sequence[str],
    reset: Sequence[str],
) -> Params:
    """The source's weights for each layer of the same name, but for a head with other classes."""
    wanted, fresh = network.param_shapes(shape), set(select(network, shape, reset, "train.reset"))
    head = head_name(network)
    if not source.has_classes(class_names) and not isinstance(network.layers[head], Module):
        fresh.add(head)
    shared = [name for name in wanted if name in source.params and name not in fresh]
    require(shared, f"The weights have none of the model's layers, but {', '.join(source.params)}.")
    misfits = {
        name: f"{name} is {_shapes(source.params[name])}, not {_shapes(wanted[name])}"
        for name in shared
        if _shapes(source.params[name]) != _shapes(wanted[name])
    }
    if misfits:
        raise UserError(
            f"The weights do not fit the model: {'; '.join(misfits.values())}. "
            f"To start those layers afresh, set train.reset=[{','.join(misfits)}]."
        )
    return {name: source.params[name] for name in shared}


def select(network: Network, shape: Shape, patterns: Iterable[str], key: str) -> frozenset[str]:
    """Layers by name or by a pattern such as conv*. `features` is all that give maps."""
    chosen: set[str] = set()
    for pattern in patterns:
        if pattern == FEATURES and FEATURES not in network.layers:
            maps = {name for name, _, _, output in network.walk(shape) if len(output) == 3}
            chosen |= maps - {head_name(network)}
            continue
        names = fnmatch.filter(network.layers, pattern)
        require(
            names, f"{key}: {unknown('layer', pattern, [FEATURES, *network.param_shapes(shape)])}"
        )
        chosen.update(names)
    return frozenset(chosen)


def _shapes(arrays: dict[str, Any]) -> str:
    roles = sorted(arrays, key=lambda role: (not role.endswith("kernel"), role))
    return " and ".join(format_shape(arrays[role].shape) for role in roles)
