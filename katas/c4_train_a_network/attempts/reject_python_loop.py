# It trains, but every step is written into the graph.
# Fails: graph

import jax
import jax.numpy as jnp
from jax import Array

UNITS = 8
PARTS_PER_STEP = 16

Params = dict[str, Array]


def fault_score(params: Params, part: Array) -> Array:
    return jnp.tanh(part @ params["w1"] + params["b1"]) @ params["w2"] + params["b2"]


def label_loss(score: Array, faulty: Array) -> Array:
    return jax.nn.softplus(score) - faulty * score


def new_inspector(key: Array) -> Params:
    first_key, second_key = jax.random.split(key)
    return {
        "w1": jax.random.normal(first_key, (2, UNITS)),
        "b1": jnp.zeros(UNITS),
        "w2": jax.random.normal(second_key, (UNITS,)),
        "b2": jnp.zeros(()),
    }


def inspection_loss(params: Params, parts: Array, faulty: Array) -> Array:
    scores = jax.vmap(fault_score, in_axes=(None, 0))(params, parts)
    return label_loss(scores, faulty).mean()


def train_inspector(key: Array, parts: Array, faulty: Array, rates: Array) -> tuple[Params, Array]:
    def take_step(params: Params, inputs: tuple[Array, Array]) -> tuple[Params, Array]:
        step_key, rate = inputs
        rows = jax.random.randint(step_key, (PARTS_PER_STEP,), 0, len(parts))
        loss, grads = jax.value_and_grad(inspection_loss)(params, parts[rows], faulty[rows])
        return jax.tree.map(lambda p, g: p - rate * g, params, grads), loss

    params_key, batches_key = jax.random.split(key)
    step_keys = jax.random.split(batches_key, len(rates))
    params, losses = new_inspector(params_key), []
    jitted_step = jax.jit(take_step)
    for inputs in zip(step_keys, rates, strict=True):
        params, loss = jitted_step(params, inputs)
        losses.append(loss)
    return params, jnp.stack(losses)
