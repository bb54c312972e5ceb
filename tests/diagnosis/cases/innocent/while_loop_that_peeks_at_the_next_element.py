import jax
import jax.numpy as jnp
from jax import lax


@jax.jit
def first_above(xs, limit):
    return lax.while_loop(lambda i: (i < len(xs)) & (xs[i] <= limit), lambda i: i + 1, 0)


first_above(jnp.arange(4.0), 9.0)
