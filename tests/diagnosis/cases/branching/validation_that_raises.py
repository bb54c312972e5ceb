import jax
import jax.numpy as jnp


def root(x):
    if jnp.any(x < 0):  # ! traced-condition: runtime_assert
        raise ValueError("negative")
    return jnp.sqrt(x)


jax.jit(root)(jnp.ones(2))
