# Carries the key, draws without replacement, and broadcasts in place of `vmap`.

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


def inspection_loss(params: Params, parts: Array, faulty: Array) -> Array:
    scores = fault_score(params, parts)
    return label_loss(scores, faulty).mean()


def train_inspector(key: Array, parts: Array, faulty: Array, rates: Array) -> tuple[Params, Array]:
    def take_step(state, rate):
        params, key = state
        key, batch_key = jax.random.split(key)
        rows = jax.random.choice(batch_key, len(parts), (PARTS_PER_STEP,), replace=False)
        loss, grads = jax.value_and_grad(inspection_loss)(params, parts[rows], faulty[rows])
        return ({name: params[name] - rate * grads[name] for name in params}, key), loss

    key, params_key = jax.random.split(key)
    (params, _), losses = lax.scan(take_step, (new_inspector(params_key), key), rates)
    return params, losses
