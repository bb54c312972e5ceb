import jax
import jax.numpy as jnp


@jax.jit
def scaled(x, mask=None):
    if mask is not None and mask.sum() > 0:
        x = x * mask
    return x


scaled(jnp.ones(2), jnp.ones(2))
scaled(jnp.ones(2))
