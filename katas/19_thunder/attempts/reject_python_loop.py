# A copy of the helper for each microphone.
# Fails: graph


import jax.numpy as jnp
from jax import Array


def travel_time(microphone: Array, strike: Array, speed: Array) -> Array:
    return jnp.linalg.norm(microphone - strike) / speed


def thunder_lags(microphones: Array, strike: Array, speed: Array) -> Array:
    times = jnp.stack([travel_time(microphone, strike, speed) for microphone in microphones])
    return times - times.min()
