import jax.numpy as jnp
from jax import lax

xs = jnp.arange(4.0)
lax.fori_loop(0, 4, lambda i, total: total + xs[i + 1], 0.0)  # ! index-past-the-end
