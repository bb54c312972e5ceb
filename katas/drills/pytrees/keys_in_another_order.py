"""JAX sorts a dict's keys, so the order in which they were written makes no difference."""

import jax
import jax.numpy as jnp

params = {"w": 1.0, "b": 0.0}
grads = {"b": 0.1, "w": 0.5}
print(jax.tree.map(jnp.subtract, params, grads))
