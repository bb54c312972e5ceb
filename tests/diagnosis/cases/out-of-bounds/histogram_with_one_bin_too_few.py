import jax
import jax.numpy as jnp


@jax.jit
def histogram(x):
    bins = (x * 4).astype(int)
    return jnp.zeros(4).at[bins].add(1)  # ! index-past-the-end  # ! cure: return jnp.zeros(5).at[bins].add(1)


histogram(jnp.array([0.1, 1.0]))
