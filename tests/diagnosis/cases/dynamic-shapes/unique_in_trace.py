import jax
import jax.numpy as jnp

jax.jit(lambda labels: jnp.unique(labels))(jnp.arange(3))  # ! data-dependent-count: size=
