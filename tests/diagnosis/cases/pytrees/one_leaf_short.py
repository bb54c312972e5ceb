import jax
import jax.numpy as jnp

leaves, structure = jax.tree.flatten({"w": jnp.ones(2), "b": jnp.ones(1)})
doubled = [2 * leaf for leaf in leaves[1:]]  # ! cure: doubled = [2 * leaf for leaf in leaves]
jax.tree.unflatten(structure, doubled)  # ! leaf-count: has 2 leaves, but gets 1
