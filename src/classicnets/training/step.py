"""The state of a run, and the pure function that advances it on one device."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import lax
from jaxtyping import Array, Int, Key

from classicnets.data.dataset import Batch
from classicnets.layers.network import Params
from classicnets.training.devices import mean_over_devices, positions_in_batch
from classicnets.training.job import Job
from classicnets.training.optimizers import sgd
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


def initial_state(job: Job, seed: Array) -> State:
    params = job.network.init(_stream(seed, INIT), job.preprocessing.shape)
    optimizer = sgd(job.settings.optimizer, 0.0).init(params)
    return State(jnp.int32(0), seed, params, optimizer, job.schedule.init())


def example_keys(seed: Array, purpose: int, step: Array, positions: Array) -> Key[Array, " batch"]:
    """A key for each position in a step's whole batch, whichever device that lies on."""
    step_key = jax.random.fold_in(_stream(seed, purpose), step)
    return jax.vmap(jax.random.fold_in, (None, 0))(step_key, positions)


def train_step(job: Job, state: State, batch: Batch) -> tuple[State, Metrics]:
    def loss(params: Params, batch: Batch, positions: Array) -> Any:
        images, extents, labels = batch
        keys = example_keys(state.seed, AUGMENT, state.step, positions)
        inputs = job.augmentation(images, keys, extents)
        keys = example_keys(state.seed, DROPOUT, state.step, positions)
        logits = job.network.apply(params, inputs, job.compute, keys)
        mean = optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()
        return mean, {"loss": mean, "accuracy": (logits.argmax(-1) == labels).mean()}

    def gradient(*examples: Any) -> tuple[Params, Metrics]:
        return jax.grad(loss, has_aux=True)(state.params, *examples)

    examples = batch, positions_in_batch(len(batch.labels))
    grads, metrics = mean_over_devices(_in_parts(gradient, examples, job.settings.train.accumulate))
    rate = job.schedule.rate(state.step, state.plateau)
    update = sgd(job.settings.optimizer, rate).update
    changes, optimizer = update(grads, state.optimizer, state.params)
    params: Any = optax.apply_updates(state.params, changes)
    state = state._replace(step=state.step + 1, params=params, optimizer=optimizer)
    return state, metrics | {"lr": rate}


def train_steps(
    job: Job, state: State, dealt: tuple[Any, Array], resident: Batch | None
) -> tuple[State, Metrics]:
    """Train on the first `count` of a stack of batches: one program serves any count.

    Where the examples are `resident` on the device, the stack holds only their numbers.
    """
    stack, count = dealt
    height = len(jax.tree.leaves(stack)[0])

    def batch(number: Any) -> Batch:
        rows = jax.tree.map(lambda x: x[number], stack)
        return rows if resident is None else jax.tree.map(lambda x: x[rows], resident)

    if height == 1:
        state, metrics = train_step(job, state, batch(0))
        return state, jax.tree.map(jnp.atleast_1d, metrics)

    def advance(number: Array, carry: tuple[State, Metrics]) -> tuple[State, Metrics]:
        state, metrics = train_step(job, carry[0], batch(number))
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


def _stream(seed: Array, purpose: int) -> Array:
    return jax.random.fold_in(jax.random.key(seed), purpose)
