# Counts the steps, and writes each loss into its place.

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax


def sensor_loss(params: dict, batch: Array, wanted: Array) -> Array:
    return jnp.mean((batch @ params["weight"].T + params["bias"] - wanted) ** 2)


def train_epoch(params: dict, batches: Array, targets: Array) -> tuple[dict, Array]:
    optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(0.1, weight_decay=0.05))

    def take_step(state: tuple, data: tuple[Array, Array]) -> tuple[tuple, Array]:
        params, opt_state = state
        loss, grads = jax.value_and_grad(sensor_loss)(params, *data)
        updates, opt_state = optimiser.update(grads, opt_state, params)
        return (optax.apply_updates(params, updates), opt_state), loss

    def body(index, carried):
        state, loss = take_step(carried[0], (batches[index], targets[index]))
        return state, carried[1].at[index].set(loss)

    start = (params, optimiser.init(params)), jnp.zeros(len(batches))
    (params, _), losses = lax.fori_loop(0, len(batches), body, start)
    return params, losses
