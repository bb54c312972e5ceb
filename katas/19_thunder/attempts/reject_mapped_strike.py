# Mends only the argument that the error named.
# Fails: jit


import jax
import jax.numpy as jnp
from jax import Array


def travel_time(microphone: Array, strike: Array, speed: Array) -> Array:
    return jnp.linalg.norm(microphone - strike) / speed


def thunder_lags(microphones: Array, strike: Array, speed: Array) -> Array:
    times = jax.vmap(travel_time, in_axes=(0, 0, None))(microphones, strike, speed)
    return times - times.min()
