import jax
import jax.numpy as jnp


@jax.jit
def relu(x):
    if x > 0:  # ! traced-condition: whole array
        return x


relu(jnp.ones(3))
