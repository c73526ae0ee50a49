"""One run on several machines: joining it, and hearing from the first, which alone writes."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from jax.experimental.multihost_utils import broadcast_one_to_all

from classicnets.errors import UserError, require
from classicnets.runs.checkpoints import Arrays
from classicnets.settings import ParallelSettings

NOTE = "(note)"


def join(settings: ParallelSettings) -> None:
    if not (settings.slurm or settings.coordinator) or jax.distributed.is_initialized():
        return
    # Naming the method keeps JAX from asking clouds' metadata servers where it is.
    where: dict[str, Any] = {"cluster_detection_method": "deactivate"}
    if settings.slurm:
        require("SLURM_STEP_NODELIST" in os.environ, "parallel=slurm must be started by srun.")
        where = {"cluster_detection_method": "slurm", "local_device_ids": _own_gpus()}
    if str(settings.coordinator).startswith(("localhost:", "127.")):
        where["coordinator_bind_address"] = settings.coordinator  # and not every interface
    jax.config.update("jax_enable_preemption_service", False)  # it would take our SIGTERM
    try:
        jax.distributed.initialize(
            settings.coordinator,
            settings.hosts,
            settings.host,
            heartbeat_timeout_seconds=settings.timeout,
            shutdown_timeout_seconds=settings.timeout,
            **where,
        )
    except RuntimeError as error:
        raise UserError(f"Cannot join the other hosts: {error}") from None


def from_first_host(work: Callable[[], tuple[Any, Arrays]]) -> tuple[Any, Arrays]:
    """Do `work` on the first host, and give all hosts its plain data and arrays, or its error."""
    if jax.process_count() == 1:
        return work()
    content = np.zeros(0, np.uint8)
    if jax.process_index() == 0:
        try:
            value, arrays = work()
            note = {"value": value}
        except (UserError, OSError) as error:
            note, arrays = {"error": str(error)}, {}
        arrays |= {NOTE: np.frombuffer(json.dumps(note).encode(), np.uint8)}
        content = np.frombuffer(safetensors.numpy.save(arrays), np.uint8)
    high, low = broadcast_one_to_all(np.array(divmod(len(content), 2**16), np.int32)).tolist()
    content = broadcast_one_to_all(np.resize(content, high * 2**16 + low))
    arrays = safetensors.numpy.load(content.astype(np.uint8).tobytes())
    note = json.loads(arrays.pop(NOTE).tobytes())
    require("error" not in note, note.get("error", ""))
    return note["value"], arrays


@contextlib.contextmanager
def explained_loss_of_host() -> Iterator[None]:
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if jax.process_count() == 1 or not any(w in str(error).lower() for w in ("gloo", "nccl")):
            raise
        raise UserError(
            "Another host has stopped, or cannot be reached. Start all of them again with the "
            "same run_dir, and the run resumes."
        ) from None


def _own_gpus() -> list[int] | None:
    """This task's share of the GPUs that Slurm lets it see. JAX alone would take just one."""
    visible = len([n for n in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if n])
    tasks = -(-int(os.environ["SLURM_NTASKS"]) // int(os.environ["SLURM_STEP_NUM_NODES"]))
    if visible < tasks:  # each task sees only its own
        return list(range(visible)) or None
    first = int(os.environ["SLURM_LOCALID"]) * (visible // tasks)
    return list(range(first, first + visible // tasks))
