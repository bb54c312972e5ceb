import jax
import jax.numpy as jnp

jax.jit(lambda x, axis: x.sum(axis=axis))(jnp.ones((2, 2)), 1)  # ! traced-size: static
