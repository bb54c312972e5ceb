import jax
import jax.numpy as jnp

jax.jit(lambda labels: jnp.unique(labels))(jnp.arange(3))  # ! data-dependent-count: size=  # ! cure: jax.jit(lambda labels: jnp.unique(labels, size=3))(jnp.arange(3))
