import jax
import jax.numpy as jnp

jax.jit(lambda x, rows: x.reshape(rows, -1))(jnp.ones(6), 2)  # ! traced-size: static
