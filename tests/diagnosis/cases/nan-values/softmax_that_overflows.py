import jax
import jax.numpy as jnp


@jax.jit
def shares(scores):
    weights = jnp.exp(scores)  # ! nan-from-finite: exp(100) gives inf in float32  # ! cure: weights = jnp.exp(scores - scores.max())
    return weights / weights.sum()  # ! origin


print(shares(jnp.array([100.0, 98.0, 1.0])))
