import jax
import jax.numpy as jnp

jax.jit(lambda x, counts: jnp.repeat(x, counts))(jnp.ones(2), jnp.arange(2))  # ! data-dependent-count
