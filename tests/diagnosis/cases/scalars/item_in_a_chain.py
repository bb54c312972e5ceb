import jax
import jax.numpy as jnp


@jax.jit
def worst(x):
    return (
        jnp.abs(x).max().item()  # ! python-number
    )


worst(jnp.ones(2))
