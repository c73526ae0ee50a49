"""How a run lies on its devices: each has a share of the batch, or half of the network."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax

from classicnets.layers.base import Shape
from classicnets.layers.network import Network, Params
from classicnets.training.devices import AXIS, Devices, mean_over_devices
from classicnets.training.towers import tower


@dataclass(frozen=True, eq=False)
class Layout:
    """A device runs `network` on one of the batch's `shares`, with half of each `halved` layer."""

    devices: Devices
    network: Network
    shares: int
    halved: frozenset[str] = frozenset()

    @classmethod
    def data_parallel(cls, devices: Devices, network: Network) -> Layout:
        return cls(devices, network, len(devices))

    @classmethod
    def towers(cls, devices: Devices, network: Network, shape: Shape) -> Layout:
        own, halved = tower(network, shape)
        return cls(devices, own, 1, halved)

    @property
    def batch_axis(self) -> str | None:
        """The name under which devices reach the rest of the batch, if they lack any of it."""
        return AXIS if self.shares > 1 else None

    @property
    def deal(self) -> Callable[[np.ndarray], np.ndarray]:
        """Cuts the last axis into the shares of this host's devices. It can be pickled."""
        return partial(_deal, self.shares, self.devices.numbers)

    def positions(self, count: int) -> jax.Array:
        """Where this device's `count` examples stand in the batch that `deal` cut up."""
        return lax.axis_index(AXIS) % self.shares * count + lax.iota(np.int32, count)

    def axes(self, tree: Any) -> Any:
        """For `pmap`: 0 for the arrays of which each device has its own half, and else None."""
        return self._map(tree, lambda _: 0, lambda _: None) if self.halved else None

    def spread[Tree](self, tree: Tree) -> Tree:
        """Put whole weights, or anything that is shaped like them, on the devices."""

        def halves(whole: Any) -> Any:
            return self.devices.place(np.stack(np.split(np.asarray(whole), 2, axis=-1)))

        return self._map(tree, halves, self.devices.replicate)

    def collect[Tree](self, tree: Tree) -> Tree:
        """The inverse of `spread`, as a copy: on a CPU, the next step would write over a view."""
        return self._map(jax.device_get(tree), lambda x: np.concatenate(x, axis=-1), np.array)

    def mean_gradient(self, gradient: Params) -> Params:
        """Both towers take the same loss, and an exchange has added up their gradients already."""
        whole = {name: arrays for name, arrays in gradient.items() if name not in self.halved}
        halves = {name: arrays for name, arrays in gradient.items() if name in self.halved}
        return {**mean_over_devices(whole), **optax.tree.scale(0.5, halves)}

    def norm(self, gradient: Params) -> jax.Array:
        """The length of the whole network's gradient."""
        squares = jax.tree.map(lambda x: (x * x).sum(), gradient)
        totals = self._map(squares, lambda x: lax.psum(x, AXIS), lambda x: x)
        return jnp.sqrt(optax.tree.sum(totals))

    def _map[Tree](self, tree: Tree, halved: Any, whole: Any) -> Tree:
        def visit(path: tuple[Any, ...], leaf: Any) -> Any:
            layer = getattr(path[-2], "key", None) if len(path) > 1 else None
            return halved(leaf) if layer in self.halved else whole(leaf)

        return jax.tree.map_with_path(visit, tree)


def _deal(shares: int, devices: range, numbers: np.ndarray) -> np.ndarray:
    parts = np.moveaxis(numbers.reshape(*numbers.shape[:-1], shares, -1), -2, 0)
    return parts[[device % shares for device in devices]]
