import jax
import jax.numpy as jnp
from jax import Array

PASSES = 3


def blur(signal: Array, strength: Array) -> Array:
    """Smooth a periodic signal by letting it diffuse."""

    @jax.jit
    def diffuse(values: Array) -> Array:
        for _ in range(PASSES):
            neighbours = (jnp.roll(values, 1) + jnp.roll(values, -1)) / 2
            values = values + strength * (neighbours - values)
        return values

    return diffuse(signal)


if __name__ == "__main__":
    example = jnp.array([0.0, 0.0, 1.0, 0.0, 0.0]), jnp.array(0.5)
    print("eagerly:", blur(*example))
    print("under jit:", jax.jit(blur)(*example))
