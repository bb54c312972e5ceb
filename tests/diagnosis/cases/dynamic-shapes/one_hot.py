import jax
import jax.numpy as jnp

jax.jit(lambda y: jax.nn.one_hot(y, y.max() + 1))(jnp.arange(3))  # ! traced-size
