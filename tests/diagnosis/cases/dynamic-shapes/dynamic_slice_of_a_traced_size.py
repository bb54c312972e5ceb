import jax
import jax.numpy as jnp
from jax import lax

jax.jit(lambda x, n: lax.dynamic_slice(x, (0,), (n,)))(jnp.ones(5), 2)  # ! traced-size
