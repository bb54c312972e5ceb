import jax
import jax.numpy as jnp
from jax import lax

jax.jit(lambda x, k: lax.top_k(x, k))(jnp.ones(6), 2)  # ! traced-size
