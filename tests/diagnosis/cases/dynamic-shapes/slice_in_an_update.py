import jax
import jax.numpy as jnp

jax.jit(lambda x, n: x.at[:n].set(0.0))(jnp.ones(6), 2)  # ! traced-size
