# Right values, in a shape that `allclose` would forgive.
# Fails: shape

import jax.numpy as jnp


def discounted_return(rewards, n_steps, discount):
    steps = jnp.arange(len(rewards))
    total = jnp.sum(discount**steps * rewards, where=steps < n_steps, keepdims=True)
    return total + 0.0
