"""Where a run goes on from, and whether it may."""

import contextlib
import json
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np

from classicnets.data.dataset import Split, content_digest
from classicnets.errors import require
from classicnets.layers import BatchNorm, Module
from classicnets.layers.table import to_table
from classicnets.runs.checkpoints import Arrays, Checkpoints
from classicnets.runs.folder import ORIGIN, RESULT, RunFolder
from classicnets.runs.provenance import provenance
from classicnets.runs.recipe import require_same_run
from classicnets.storage import WEIGHTS_FILE
from classicnets.training.job import Job
from classicnets.training.schedules import Schedule


def open_run(job: Job, folder: RunFolder, checkpoints: Checkpoints) -> tuple[Any, Arrays]:
    """A finished run's `result`; or else the `history` and the arrays of the last checkpoint."""
    contents = fingerprints(job)
    origin = folder.read(ORIGIN) or {"contents": contents, "launches": []}
    require_same_run(origin["contents"], contents, folder.path)
    result = folder.read(RESULT)
    planned = origin["launches"][-1]["to_step"] if origin["launches"] else job.steps
    if result and job.steps == (planned if result["stopped_early"] else result["steps"]):
        return {"result": result}, {}
    history, arrays = checkpoints.latest() or ({}, {})
    step = history.get("step", 0)
    require(
        not result or result["steps"] == step,
        f"The run in {folder.path} is finished, and has no last checkpoint to go on from.",
    )
    _check_length(job, step, planned, folder)
    if result:  # the run is unfinished again, and its earlier end is kept
        (folder.path / RESULT).rename(folder.path / f"result-{step}.json")
        with contextlib.suppress(FileNotFoundError):
            (folder.path / WEIGHTS_FILE).rename(folder.path / f"weights-{step}.safetensors")
    launch = {"from_step": step, "to_step": job.steps, "devices": str(job.devices)} | provenance()
    folder.save_config(job.settings)
    folder.write(ORIGIN, origin | {"launches": [*origin["launches"], launch]})
    return {"history": history}, arrays


def fingerprints(job: Job) -> dict[str, str]:
    """Of what settings name only by a path."""
    splits = {f"{name} images": _of_split(split) for name, split in job.dataset.splits.items()}
    layers = job.network.layers.values()
    modules = [layer.outline() for layer in layers if isinstance(layer, Module)]
    table = to_table(job.network), modules, [row.parameters for row in job.rows]
    if modules or any(isinstance(layer, BatchNorm) for layer in layers):
        splits["train.accumulate"] = str(job.settings.train.accumulate)  # it changes statistics
    return splits | {
        "class names": _digest([json.dumps(job.class_names).encode()]),
        "layers": _digest([json.dumps(table).encode()]),
        "starting weights": _digest(jax.tree.leaves(job.start.given)),
    }


def named_arrays(tree: Any, frozen: frozenset[str]) -> Arrays:
    """Frozen layers are left out, since the seed or the starting weights give them again."""
    leaves = jax.tree.leaves_with_path(tree)
    return {_name(path): np.asarray(x) for path, x in leaves if not _is_frozen(path, frozen)}


def refilled[Tree](tree: Tree, arrays: Arrays, frozen: frozenset[str]) -> Tree:
    """The inverse of `named_arrays`, into a tree of the same form."""
    return jax.tree.map_with_path(
        lambda path, x: x if _is_frozen(path, frozen) else arrays[_name(path)], tree
    )


def _name(path: tuple[Any, ...]) -> str:
    """Without places in tuples, so that reordering the optimizer's parts renames nothing."""
    named = tuple(key for key in path if not isinstance(key, jax.tree_util.SequenceKey))
    return jax.tree_util.keystr(named, simple=True, separator="/")


def _is_frozen(path: tuple[Any, ...], frozen: frozenset[str]) -> bool:
    return len(path) > 2 and getattr(path[-2], "key", None) in frozen


def _check_length(job: Job, step: int, planned: int, folder: RunFolder) -> None:
    where = f"The run in {folder.path} has taken {step:,} of {planned:,} steps"
    require(step <= job.steps, f"{where}, and cannot be cut to {job.steps:,}.")
    settings = job.settings
    require(
        job.schedule.has_been(Schedule(settings.schedule, planned), step),
        f"{where}. With {job.steps:,}, schedule={settings.schedule.kind} would have given other "
        "rates so far. Keep the length, or start a new run from this one's weights.",
    )


def _of_split(split: Split) -> str:
    if isinstance(split.images, np.ndarray):
        pixels = [split.images]
    else:  # coarse, so that another machine's rounding does not count
        pixels = [split.images.entries["extent"], split.images.entries["mean"].astype("f2")]
    return f"{len(split):,} ({_digest([np.int32(split.labels), *pixels])})"


def _digest(parts: Iterable[Any]) -> str:
    return content_digest(parts)[:12]
