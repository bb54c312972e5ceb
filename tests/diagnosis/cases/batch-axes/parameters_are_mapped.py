import jax
import jax.numpy as jnp

params = [(jnp.ones((2, 3)), jnp.ones(3))]
f = jax.vmap(lambda p, x: x @ p[0][0])  # ! shared-tree-mapped
xs = jnp.ones((5, 2))
f(params, xs)
