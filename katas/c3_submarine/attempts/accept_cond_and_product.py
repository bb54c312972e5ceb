# Branches with `lax.cond`, and multiplies by the mask.

import jax
import jax.numpy as jnp
from jax import Array, lax

BUOYS = jnp.array([[0.0, 0.0], [10.0, 0.0], [0.0, 10.0]])
CURRENT_NOISE = 0.3
PING_NOISE = 0.8


def ping_log_likelihoods(cloud: Array, pings: Array) -> Array:
    distances = jnp.linalg.norm(cloud[:, None] - BUOYS, axis=-1)
    misses = (distances - pings) / PING_NOISE
    return -0.5 * misses**2 @ (pings >= 0)


def resample_cloud(key: Array, cloud: Array, weights: Array) -> Array:
    marks = (jax.random.uniform(key) + jnp.arange(len(cloud))) / len(cloud)
    return cloud[jnp.searchsorted(jnp.cumsum(weights)[:-1], marks)]


def refresh_cloud(
    key: Array, cloud: Array, weights: Array, survivors: Array
) -> tuple[Array, Array]:
    even = jnp.full_like(weights, 1 / len(cloud))
    return lax.cond(
        survivors < len(cloud) / 2,
        lambda: (resample_cloud(key, cloud, weights), even),
        lambda: (cloud, weights),
    )


def follow_submarine(key: Array, cloud: Array, moves: Array, pings: Array) -> tuple[Array, Array]:

    def listen(state: tuple[Array, Array], inputs: tuple[Array, ...]) -> tuple[tuple, tuple]:
        cloud, weights = state
        key, move, heard = inputs
        drift_key, resample_key = jax.random.split(key)
        cloud = cloud + move + CURRENT_NOISE * jax.random.normal(drift_key, cloud.shape)
        weights = jax.nn.softmax(jnp.log(weights) + ping_log_likelihoods(cloud, heard))
        estimate, survivors = weights @ cloud, 1 / jnp.sum(weights**2)
        state = refresh_cloud(resample_key, cloud, weights, survivors)
        return state, (estimate, survivors)

    keys = jax.random.split(key, len(moves))
    even = jnp.full(len(cloud), 1 / len(cloud))
    _, history = lax.scan(listen, (cloud, even), (keys, moves, pings))
    return history
