"""`tree.map` walks its trees side by side, so they must have the same keys."""

import jax
import jax.numpy as jnp

params = {"w": 1.0, "b": 0.0}
grads = {"w": 0.5}
print(jax.tree.map(jnp.subtract, params, grads))
