import jax
import jax.numpy as jnp
from jax import lax


@jax.jit
def outer(x):
    total = 0.0

    def body(i, c):
        nonlocal total
        total = total + x[i]  # ! leaked-tracer
        return c

    lax.fori_loop(0, 3, body, 0.0)
    return total * 2


outer(jnp.ones(3))
