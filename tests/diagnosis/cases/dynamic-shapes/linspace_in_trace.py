import jax
import jax.numpy as jnp

jax.jit(lambda n: jnp.linspace(0, 1, n))(3)  # ! traced-size
