"""`.at[].add` returns a new array, and nothing keeps it. `counts` comes back as it went in."""

import jax
import jax.numpy as jnp


@jax.jit
def vote(counts, choice):
    counts.at[choice].add(1)
    return counts


print(vote(jnp.zeros(3), 1))
