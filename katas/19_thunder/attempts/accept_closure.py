# What the function closes over is shared.


import jax
import jax.numpy as jnp
from jax import Array


def travel_time(microphone: Array, strike: Array, speed: Array) -> Array:
    return jnp.linalg.norm(microphone - strike) / speed


def thunder_lags(microphones: Array, strike: Array, speed: Array) -> Array:
    times = jax.vmap(lambda microphone: travel_time(microphone, strike, speed))(microphones)
    return times - times.min()
