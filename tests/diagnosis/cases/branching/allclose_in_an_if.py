import jax
import jax.numpy as jnp


@jax.jit
def step(x):
    if jnp.allclose(x, 0):  # ! traced-condition: This `if`
        return x


step(jnp.ones(2))
