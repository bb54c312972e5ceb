# Each drone's number is folded into the key.

import jax
import jax.numpy as jnp
from jax import Array

STRONGEST_GUST = 3.0


def random_gust(key: Array) -> Array:
    direction_key, speed_key = jax.random.split(key)
    direction = jax.random.uniform(direction_key, maxval=2 * jnp.pi)
    speed = jax.random.uniform(speed_key, maxval=STRONGEST_GUST)
    return speed * jnp.stack([jnp.cos(direction), jnp.sin(direction)])


def buffet(key: Array, velocities: Array) -> Array:
    gusts = jax.vmap(lambda drone: random_gust(jax.random.fold_in(key, drone)))
    return velocities + gusts(jnp.arange(len(velocities)))
