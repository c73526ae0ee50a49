"""Everything about `pmap`: which devices, what lies on them, and how they talk."""

import contextlib
import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax import lax
from jax._src.xla_bridge import backends_are_initialized
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from classicnets.errors import require

AXIS = "device"
DETERMINISTIC_FLAGS = ("--xla_gpu_deterministic_ops=true", "--xla_gpu_autotune_level=0")


@dataclass(frozen=True)
class Devices:
    """`members` are those of this `host`. Each of the `hosts` has as many."""

    members: tuple[Any, ...]
    host: int = 0
    hosts: int = 1

    @classmethod
    def find(cls, count: int | None, join: Callable[[], None] = lambda: None) -> Devices:
        """The first `count` local devices; by default every accelerator, or else one CPU."""
        if count and count > max(1, jax.config.values["jax_num_cpu_devices"]):
            # JAX refuses once it has started. The check below then says so.
            with contextlib.suppress(RuntimeError):
                jax.config.update("jax_num_cpu_devices", count)
        join()
        local = jax.local_devices()
        on_cpu = local[0].platform == "cpu"
        count = count or (1 if on_cpu else len(local))
        remedy = "JAX has already started; ask in a new process." if on_cpu else "Ask for fewer."
        require(
            count <= len(local),
            f"parallel.devices is {count}, but JAX has {cls(tuple(local))}. {remedy}",
        )
        require(
            jax.device_count() == len(local) * jax.process_count(),
            "The hosts have different numbers of devices.",
        )
        return cls(tuple(local[:count]), jax.process_index(), jax.process_count())

    def __len__(self) -> int:
        return len(self.members) * self.hosts

    def __str__(self) -> str:
        hosts = f" on {self.hosts} hosts" if self.hosts > 1 else ""
        return f"{len(self)} x {self.members[0].device_kind}{hosts}"

    @property
    def numbers(self) -> range:
        """Where this host's devices stand among all."""
        return range(self.host * len(self.members), (self.host + 1) * len(self.members))

    @property
    def is_one_cpu(self) -> bool:
        return len(self) == 1 and self.members[0].platform == "cpu"

    @property
    def run_beside_host(self) -> bool:
        """Whether it pays to queue work ahead. Several hosts must `settle` each program."""
        return self.members[0].platform != "cpu" and self.hosts == 1

    @property
    def own_bytes(self) -> int:
        """The memory of the smallest accelerator. Several hosts, which must act alike, give 0."""
        if not self.run_beside_host:
            return 0
        return min((device.memory_stats() or {}).get("bytes_limit", 0) for device in self.members)

    def greatest(self, number: int) -> int:
        """The greatest of the hosts' numbers, once each has given its own."""
        if self.hosts == 1:
            return number
        numbers = np.full(len(self.members), number, np.int32)
        return int(self.settle(self._greatest(np.int32(0), numbers, np.int32(0))))

    @functools.cached_property
    def _greatest(self) -> Any:
        return self.map(lambda _, number, __: lax.pmax(number, AXIS), None)

    def settle[Tree](self, result: Tree) -> Tree:
        """Between hosts, two programs at once could mix up their messages."""
        return jax.block_until_ready(result) if self.hosts > 1 else result

    def replicate[Tree](self, tree: Tree) -> Tree:
        """Place a copy on each device, as `map` returns it; otherwise a step is traced twice."""
        return jax.device_put(tree, self._sharding())

    def place[Tree](self, dealt: Tree) -> Tree:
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
        count = len(self.members)
        return jax.pmap(
            function,
            AXIS,
            in_axes=(axes, 0, None),
            out_axes=out_axes,
            devices=[d for host in range(self.hosts) for d in jax.local_devices(host)[:count]],
            donate_argnums=(0,) if donate else (),
        )


def make_deterministic() -> None:
    """XLA reads its flags when JAX first touches a device."""
    flags = os.environ.get("XLA_FLAGS", "").split()
    if missing := [flag for flag in DETERMINISTIC_FLAGS if flag not in flags]:
        require(
            not backends_are_initialized() or jax.default_backend() == "cpu",
            "deterministic=true must be set before JAX's first use; ask in a new process.",
        )
        os.environ["XLA_FLAGS"] = " ".join([*flags, *missing])


def mean_over_devices[Tree](tree: Tree) -> Tree:
    # On one device XLA would still copy every gradient.
    return tree if lax.axis_size(AXIS) == 1 else lax.pmean(tree, AXIS)
