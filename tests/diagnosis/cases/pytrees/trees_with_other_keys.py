import jax
import jax.numpy as jnp

params = {"layer": {"w": jnp.ones(2), "b": jnp.ones(1)}}
grads = {"layer": {"w": jnp.ones(2)}}  # ! origin  # ! cure: grads = jax.tree.map(jnp.zeros_like, params)
jax.tree.map(lambda p, g: p - g, params, grads)  # ! trees-differ: At `["layer"]["b"]`, `params` has one array, but `grads` has nothing
