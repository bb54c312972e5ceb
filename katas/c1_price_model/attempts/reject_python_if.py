# All is mended but the clipping.
# Fails: jit

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

ADAM_RATE = 0.05
MEAN_DECAY = 0.9
SQUARE_DECAY = 0.99
WEIGHT_PENALTY = 0.01
LARGEST_NORM = 2.0

Params = dict[str, Array]
TrainState = dict[str, Any]


def predicted_prices(params: Params, houses: Array) -> Array:
    hidden = jnp.tanh(houses @ params["w1"] + params["b1"])
    return hidden @ params["w2"] + params["b2"]


def price_loss(params: Params, houses: Array, prices: Array, sold: Array) -> tuple[Array, Array]:
    errors = predicted_prices(params, houses)[:, 0] - prices
    mse = jnp.mean(errors**2, where=sold)
    penalty = jnp.sum(params["w1"] ** 2) + jnp.sum(params["w2"] ** 2)
    return mse + WEIGHT_PENALTY * penalty, mse


def limit_norm(grads: Params) -> Params:
    norm = jnp.sqrt(sum(jnp.sum(g**2) for g in jax.tree.leaves(grads)))
    if norm > LARGEST_NORM:
        return jax.tree.map(lambda g: g * LARGEST_NORM / norm, grads)
    return grads


def adam_step(state: TrainState, grads: Params) -> TrainState:
    count = state["count"] + 1
    mean = jax.tree.map(lambda m, g: g + MEAN_DECAY * (m - g), state["mean"], grads)
    square = jax.tree.map(lambda s, g: g**2 + SQUARE_DECAY * (s - g**2), state["square"], grads)

    def moved(param: Array, m: Array, s: Array) -> Array:
        m, s = m / (1 - MEAN_DECAY**count), s / (1 - SQUARE_DECAY**count)
        return param - ADAM_RATE * m / (jnp.sqrt(s) + 1e-8)

    params = jax.tree.map(moved, state["params"], mean, square)
    return {"params": params, "mean": mean, "square": square, "count": count}


def train_price_model(
    state: TrainState, houses: Array, prices: Array, sold: Array
) -> tuple[TrainState, dict[str, Array]]:
    loss_and_grads = jax.value_and_grad(price_loss, has_aux=True)
    (loss, mse), grads = loss_and_grads(state["params"], houses, prices, sold)
    return adam_step(state, limit_norm(grads)), {"loss": loss, "rmse": jnp.sqrt(mse)}
