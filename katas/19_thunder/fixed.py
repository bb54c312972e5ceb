import jax
import jax.numpy as jnp
from jax import Array


def travel_time(microphone: Array, strike: Array, speed: Array) -> Array:
    return jnp.linalg.norm(microphone - strike) / speed


def thunder_lags(microphones: Array, strike: Array, speed: Array) -> Array:
    """Return how much later than the first each microphone hears the thunder."""
    times = jax.vmap(travel_time, in_axes=(0, None, None))(microphones, strike, speed)
    return times - times.min()


if __name__ == "__main__":
    microphones = jnp.array([[0.0, 0.0, 0.0], [0.6, 0.0, 0.0], [0.0, 0.9, 0.0]])
    example = microphones, jnp.array([2.0, 1.0, 0.5]), jnp.array(0.34)
    print("eagerly:", thunder_lags(*example))
    print("under jit:", jax.jit(thunder_lags)(*example))
