# Right, but every step is copied into the graph.
# Fails: graph

import jax.numpy as jnp


def discounted_return(rewards, n_steps, discount):
    total = 0.0
    for t in range(len(rewards)):
        total += jnp.where(t < n_steps, discount**t * rewards[t], 0.0)
    return total
