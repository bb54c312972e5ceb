import jax
import jax.numpy as jnp

params = {"w": jnp.ones(2)}
grads = jax.grad(lambda p: p["w"].sum())(params)
steps = 0.1 * grads  # ! container-in-arithmetic: jax.tree.map  # ! cure: steps = jax.tree.map(lambda g: 0.1 * g, grads)
