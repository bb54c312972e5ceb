"""A slice keeps its axis, so (3, 1) meets (3,) and nine differences are summed. `table[:, 0]` drops
the axis.
"""

import jax
import jax.numpy as jnp


@jax.jit
def profit(table):
    income, costs = table[:, :1], table[:, 1]
    return jnp.sum(income - costs)


print(profit(jnp.ones((3, 2)).at[:, 0].set(2.0)))
