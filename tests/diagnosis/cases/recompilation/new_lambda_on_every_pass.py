import jax
import jax.numpy as jnp

for k in range(8):
    jax.jit(lambda x: x * k)(jnp.ones(2))  # ! new-jitted-function: new function
