import jax
import jax.numpy as jnp


def masked(x, mask):
    return (x * mask).sum()


fast = jax.jit(masked, static_argnums=1)  # ! unhashable-static: Arrays are data  # ! cure: fast = jax.jit(masked)
keep = jnp.ones(3)
fast(jnp.ones(3), keep)  # ! origin
