import jax
import jax.numpy as jnp

scale = jax.vmap(jnp.multiply, in_axes=(None, None))  # ! nothing-mapped: its axis in `in_axes`  # ! cure: scale = jax.vmap(jnp.multiply, in_axes=(0, None))
scale(jnp.ones(3), 2.0)
