import jax
import jax.numpy as jnp


@jax.jit
def flatten(x):
    size = jnp.prod(jnp.array(x.shape))
    return x.reshape(size)  # ! traced-size: plain Python


flatten(jnp.ones((2, 3)))
