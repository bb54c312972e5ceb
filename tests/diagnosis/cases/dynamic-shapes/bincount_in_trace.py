import jax
import jax.numpy as jnp

jax.jit(lambda x: jnp.bincount(x))(jnp.arange(3))  # ! data-dependent-count: length=
