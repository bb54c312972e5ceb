"""A score of 1.0 falls in bin 2, which does not exist. A write past the end is dropped, so one
score is not counted.
"""

import jax
import jax.numpy as jnp


@jax.jit
def histogram(scores):
    bins = (2 * scores).astype(int)
    return jnp.zeros(2).at[bins].add(1)


print(histogram(jnp.array([0.1, 0.6, 1.0])))
