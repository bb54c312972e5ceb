# Draws every batch at once, and averages a gradient for each part.

import jax
import jax.numpy as jnp
from jax import Array, lax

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


def part_loss(params, part, label):
    return label_loss(fault_score(params, part), label)


def train_inspector(key: Array, parts: Array, faulty: Array, rates: Array) -> tuple[Params, Array]:
    def take_step(params, inputs):
        batch, labels, rate = inputs
        each = jax.vmap(jax.value_and_grad(part_loss), in_axes=(None, 0, 0))
        losses, grads = each(params, batch, labels)
        return jax.tree.map(lambda p, g: p - rate * g.mean(axis=0), params, grads), losses.mean()

    params_key, rows_key = jax.random.split(key)
    rows = jax.random.randint(rows_key, (len(rates), PARTS_PER_STEP), 0, len(parts))
    return lax.scan(take_step, new_inspector(params_key), (parts[rows], faulty[rows], rates))
