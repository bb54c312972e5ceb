import jax
import jax.numpy as jnp
from jax import Array

PASSES = 3


@jax.jit
def blur(signal: Array, strength: Array) -> Array:
    """Smooth a periodic signal by letting it diffuse."""
    for _ in range(PASSES):
        neighbours = (jnp.roll(signal, 1) + jnp.roll(signal, -1)) / 2
        signal = signal + strength * (neighbours - signal)
    return signal
