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


if __name__ == "__main__":
    example = jnp.array([0.0, 0.0, 1.0, 0.0, 0.0]), jnp.array(0.5)
    print("eagerly:", blur(*example))
    print("under jit:", jax.jit(blur)(*example))
