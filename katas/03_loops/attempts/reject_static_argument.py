# One program for each length.
# Fails: eager

from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnums=1)
def discounted_return(rewards, n_steps, discount):
    return sum(discount**t * rewards[t] for t in range(n_steps)) + jnp.zeros(())
