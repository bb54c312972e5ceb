import equinox as eqx
import jax.numpy as jnp

many = eqx.filter_vmap(lambda x, y: x + y, in_axes=(0,))  # ! in-axes-count: 1 entry
many(jnp.ones(3), jnp.ones(3))
