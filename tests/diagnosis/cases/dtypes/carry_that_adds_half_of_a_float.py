import jax.numpy as jnp
from jax import lax


def step(total, rain):
    return total + rain / 2, None


start = jnp.int32(0)  # ! carry-dtype: Start it as float32  # ! cure: start = jnp.asarray(jnp.int32(0), jnp.float32)
lax.scan(step, start, jnp.ones(3))
