import jax
import jax.numpy as jnp


@jax.jit
def double(x):
    return x.at[x > 0].add(x[:1])  # ! boolean-mask: jnp.where


double(jnp.ones(3))
