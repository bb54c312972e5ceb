import jax
import jax.numpy as jnp

jax.jit(lambda x: float(x))(jnp.ones(2))  # ! python-number
