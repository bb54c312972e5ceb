# No vmap: the norm is told its axis.


import jax.numpy as jnp
from jax import Array


def travel_time(microphone: Array, strike: Array, speed: Array) -> Array:
    return jnp.linalg.norm(microphone - strike, axis=-1) / speed


def thunder_lags(microphones: Array, strike: Array, speed: Array) -> Array:
    times = travel_time(microphones, strike, speed)
    return times - times.min()
