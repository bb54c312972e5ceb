import jax
import jax.numpy as jnp

params = [(jnp.ones((2, 3)), jnp.ones(3))]
f = jax.vmap(lambda p, x: x @ p[0][0])  # ! shared-tree-mapped  # ! cure: f = jax.vmap(lambda p, x: x @ p[0][0], in_axes=(None, 0))
xs = jnp.ones((5, 2))
f(params, xs)
