import jax
import jax.numpy as jnp


@jax.jit
def flatten(x):
    size = jnp.prod(jnp.array(x.shape))
    return x.reshape(size)  # ! dynamic-shapes: plain Python


flatten(jnp.ones((2, 3)))
