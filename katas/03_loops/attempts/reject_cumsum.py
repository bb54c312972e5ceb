# Index -1 is the whole buffer, when the episode is empty.
# Fails: invariants

import jax.numpy as jnp


def discounted_return(rewards, n_steps, discount):
    return jnp.cumsum(discount ** jnp.arange(len(rewards)) * rewards)[n_steps - 1]
