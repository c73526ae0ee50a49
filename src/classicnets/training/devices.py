"""Everything about `pmap`: which devices, what lies on them, and how they talk."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from classicnets.errors import require

AXIS = "device"
Tree = TypeVar("Tree")


@dataclass(frozen=True)
class Devices:
    members: tuple[Any, ...]

    @classmethod
    def find(cls, count: int | None) -> "Devices":
        """The first `count` local devices; by default every accelerator, or else one CPU."""
        if count and count > max(1, jax.config.values["jax_num_cpu_devices"]):
            # JAX refuses once it has started. The check below then says so.
            with contextlib.suppress(RuntimeError):
                jax.config.update("jax_num_cpu_devices", count)
        local = jax.local_devices()
        on_cpu = local[0].platform == "cpu"
        count = count or (1 if on_cpu else len(local))
        remedy = "JAX has already started; ask in a new process." if on_cpu else "Ask for fewer."
        require(
            count <= len(local),
            f"parallel.devices is {count}, but JAX has {cls(tuple(local))}. {remedy}",
        )
        return cls(tuple(local[:count]))

    def __len__(self) -> int:
        return len(self.members)

    def __str__(self) -> str:
        return f"{len(self)} x {self.members[0].device_kind}"

    def replicate(self, tree: Tree) -> Tree:
        """Place a copy on each device, as `map` returns it; otherwise a step is traced twice."""
        return jax.device_put(tree, self._sharding())

    def place(self, dealt: Tree) -> Tree:
        """Send each device its part of arrays whose first axis is the device."""
        return jax.device_put(dealt, self._sharding(AXIS))

    def _sharding(self, *axes: str) -> NamedSharding:
        return NamedSharding(Mesh(np.array(self.members), (AXIS,)), PartitionSpec(*axes))

    def map(
        self, function: Callable[..., Any], axes: Any, out_axes: Any = None, donate: bool = False
    ) -> Any:
        """Compile `function(state, dealt, constant)`. The constant is replicated.

        So are the state and the results, but where `axes` and `out_axes` are 0.
        """
        return jax.pmap(
            function,
            AXIS,
            in_axes=(axes, 0, None),
            out_axes=out_axes,
            devices=self.members,
            donate_argnums=(0,) if donate else (),
        )


def mean_over_devices(tree: Tree) -> Tree:
    # On one device XLA would still copy every gradient.
    return tree if lax.axis_size(AXIS) == 1 else lax.pmean(tree, AXIS)
