import jax
import jax.numpy as jnp


@jax.jit
def clean(x):
    x[jnp.isnan(x)] = 0.0  # ! item-assignment: jnp.where


clean(jnp.ones(3))
