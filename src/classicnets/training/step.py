"""The state of a run, and the pure function that advances it on one device."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax
from jaxtyping import Array, Int, Key

from classicnets.data.dataset import Batch
from classicnets.layers.network import Params, merged
from classicnets.training.devices import mean_over_devices
from classicnets.training.job import Job
from classicnets.training.optimizers import optimizer
from classicnets.training.schedules import Plateau

Metrics = dict[str, Any]

# Each use of randomness has its own stream, so that changing one leaves the others alone.
INIT, AUGMENT, DROPOUT = range(3)


class State(NamedTuple):
    step: Int[Array, ""]
    seed: Int[Array, ""]
    params: Params
    optimizer: optax.OptState
    plateau: Plateau
    average: Params


def initial_state(job: Job) -> State:
    """The whole state, before it is spread over the devices."""

    @jax.jit
    def fresh(seed: Array) -> State:
        params = job.network.init(stream(seed, INIT), job.preprocessing.shape)
        momentum = optimizer(job.settings.optimizer, 0.0).init(job.learned(params))
        # What is given is left out here, so that it is never drawn.
        drawn = {name: arrays for name, arrays in params.items() if name not in job.start.given}
        return State(jnp.int32(0), seed, drawn, momentum, job.schedule.init(), {})

    state: State = fresh(np.uint32(job.settings.seed))
    params = state.params | jax.tree.map(jnp.array, job.start.given)
    averaged = [
        name for name in params if job.settings.train.average and name not in job.start.frozen
    ]
    average = {name: jax.tree.map(jnp.array, params[name]) for name in averaged}
    return state._replace(params=params, average=average)


def example_keys(seed: Array, purpose: int, step: Array, positions: Array) -> Key[Array, " batch"]:
    """A key for each position in a step's whole batch, whichever device that lies on."""
    step_key = jax.random.fold_in(stream(seed, purpose), step)
    return jax.vmap(jax.random.fold_in, (None, 0))(step_key, positions)


def train_step(job: Job, state: State, batch: Batch, peak: Array) -> tuple[State, Metrics]:
    """The `peak` rate is an argument, so that a sweep over rates compiles once."""
    layout, learned = job.layout, job.learned(state.params)

    def loss(learned: Params, batch: Batch, positions: Array) -> Any:
        images, extents, labels = batch
        keys = example_keys(state.seed, AUGMENT, state.step, positions)
        inputs = job.augmentation(images, keys, extents)
        keys = example_keys(state.seed, DROPOUT, state.step, positions)
        outputs, statistics = layout.network.forward(
            merged(state.params, learned),
            inputs,
            job.compute,
            keys,
            job.start.frozen,
            layout.batch_axis,
        )
        mean = job.objective(outputs, labels).mean()
        return mean, ({"loss": mean, "accuracy": (outputs.argmax(-1) == labels).mean()}, statistics)

    examples = batch, layout.positions(len(batch.labels))
    gradient_of = partial(jax.grad(loss, has_aux=True), learned)
    gradient, (metrics, statistics) = _in_parts(
        gradient_of, examples, job.settings.train.accumulate
    )
    rate = peak * job.schedule.share(state.step, state.plateau)
    update = optimizer(job.settings.optimizer, rate, layout.norm).update
    changes, momentum = update(layout.mean_gradient(gradient), state.optimizer, learned)
    # A user's module may have measured only this device's share.
    statistics = mean_over_devices(statistics) if layout.batch_axis else statistics
    params = merged(merged(state.params, optax.apply_updates(learned, changes)), statistics)
    # The decay starts low, or the average would long be mostly the random start.
    decay = jnp.minimum(job.settings.train.average, (1 + state.step) / (10 + state.step))
    average = optax.incremental_update(
        {n: params[n] for n in state.average}, state.average, 1 - decay
    )
    state = state._replace(step=state.step + 1, params=params, optimizer=momentum, average=average)
    return state, mean_over_devices(metrics) | {"lr": rate}


def train_steps(
    job: Job, state: State, dealt: tuple[Any, Array, Array], resident: Batch | None
) -> tuple[State, Metrics]:
    """Train on the first `count` of a stack of batches: one program serves any count.

    Where the examples are `resident` on the device, the stack holds only their numbers.
    """
    stack, count, peak = dealt
    height = len(jax.tree.leaves(stack)[0])

    def batch(number: Any) -> Batch:
        rows = jax.tree.map(lambda x: x[number], stack)
        return rows if resident is None else jax.tree.map(lambda x: x[rows], resident)

    if height == 1:
        state, metrics = train_step(job, state, batch(0), peak)
        return state, jax.tree.map(jnp.atleast_1d, metrics)

    def advance(number: Array, carry: tuple[State, Metrics]) -> tuple[State, Metrics]:
        state, metrics = train_step(job, carry[0], batch(number), peak)
        return state, jax.tree.map(lambda log, value: log.at[number].set(value), carry[1], metrics)

    log = dict.fromkeys(("loss", "accuracy", "lr"), jnp.zeros(height))
    return lax.fori_loop(0, count, advance, (state, log))


def _in_parts(function: Any, examples: tuple[Any, ...], parts: int) -> Any:
    """The mean of `function` over equal parts of the examples, taken one after the other."""
    if parts == 1:
        return function(*examples)
    stacked = jax.tree.map(lambda x: x.reshape(parts, -1, *x.shape[1:]), examples)
    first = jax.tree.map(lambda x: x[0], stacked)
    zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(function, *first))

    def add(total: Any, part: tuple[Any, ...]) -> tuple[Any, None]:
        return optax.tree.add_scale(total, 1 / parts, function(*part)), None

    return lax.scan(add, zeros, stacked)[0]


def stream(seed: Array, purpose: int) -> Array:
    return jax.random.fold_in(jax.random.key(seed), purpose)
