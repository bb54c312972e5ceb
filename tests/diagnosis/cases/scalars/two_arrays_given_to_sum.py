import jax
import jax.numpy as jnp


def load(cargo, fuel):
    return jnp.sum(cargo, fuel)  # ! array-as-option: `jnp.add(cargo, fuel)`  # ! cure: return jnp.add(cargo, fuel)


jax.vmap(load)(jnp.ones((2, 3), int), jnp.ones((2, 3), int))
