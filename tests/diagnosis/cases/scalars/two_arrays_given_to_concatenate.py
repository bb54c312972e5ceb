import jax.numpy as jnp

old, new = jnp.ones((2, 3)), jnp.ones((1, 3))
rows = jnp.concatenate(old, new)  # ! array-as-option: `jnp.concatenate([old, new])`  # ! cure: rows = jnp.concatenate([old, new])
