import jax
import jax.numpy as jnp


@jax.jit
def worst(x):
    return (
        jnp.abs(x).max().item()  # ! scalars
    )


worst(jnp.ones(2))
