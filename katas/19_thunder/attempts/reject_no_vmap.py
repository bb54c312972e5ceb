# The norm of the whole matrix is one number.
# Fails: shape


import jax.numpy as jnp
from jax import Array


def travel_time(microphone: Array, strike: Array, speed: Array) -> Array:
    return jnp.linalg.norm(microphone - strike) / speed


def thunder_lags(microphones: Array, strike: Array, speed: Array) -> Array:
    times = travel_time(microphones, strike, speed)
    return times - times.min()
