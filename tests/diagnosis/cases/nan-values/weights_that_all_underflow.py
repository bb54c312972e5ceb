import jax
import jax.numpy as jnp


@jax.jit
def normalised(scores):
    weights = jnp.exp(scores)  # ! nan-from-finite: 0 / 0 gives NaN  # ! cure: weights = jnp.exp(scores - scores.max())
    return weights / weights.sum()  # ! origin


estimate = normalised(jnp.array([-200.0, -300.0])) @ jnp.ones(2)
