import jax
import jax.numpy as jnp
from jax import Array

TOP_LEVEL = 3


def quantise(weights: Array, spacing: Array) -> Array:
    """Round each weight to the nearest level, with the gradient that the brief states."""
    raise NotImplementedError


if __name__ == "__main__":
    example = jnp.array([0.2, -0.7, 4.0]), jnp.array(0.5)
    print("eagerly:", quantise(*example))
    print("under jit:", jax.jit(quantise)(*example))
    print("its gradient:", jax.grad(lambda *args: quantise(*args).sum(), (0, 1))(*example))
