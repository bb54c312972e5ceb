# Right until an episode outlasts the unrolled steps.
# Fails: values

import jax.numpy as jnp


def discounted_return(rewards, n_steps, discount):
    total = 0.0
    for t in range(min(len(rewards), 16)):
        total += jnp.where(t < n_steps, discount**t * rewards[t], 0.0)
    return total
