import jax.numpy as jnp

levels = jnp.zeros(3)
levels[1] += 2.0  # ! item-assignment: `.at[index].add(value)`  # ! cure: levels = levels.at[1].add(2.0)
