# No loop at all.

import jax.numpy as jnp


def discounted_return(rewards, n_steps, discount):
    steps = jnp.arange(len(rewards))
    return jnp.sum(discount**steps * rewards, where=steps < n_steps)
