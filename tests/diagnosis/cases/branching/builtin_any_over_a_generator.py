import jax
import jax.numpy as jnp


@jax.jit
def bad(tree):
    return any(jnp.isnan(leaf).any() for leaf in tree)  # ! hidden-branch: jnp.any


bad([jnp.ones(2), jnp.ones(3)])
