import jax
import jax.numpy as jnp


@jax.jit
def total(x):
    return sum(v for v in x[x > 0])  # ! boolean-mask


total(jnp.ones(2))
