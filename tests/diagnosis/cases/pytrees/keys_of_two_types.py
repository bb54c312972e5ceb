import jax
import jax.numpy as jnp

layers = {0: jnp.ones(2), "head": jnp.ones(2)}  # ! mixed-keys: int and str  # ! cure: layers = {"0": jnp.ones(2), "head": jnp.ones(2)}
jax.tree.leaves(layers)
