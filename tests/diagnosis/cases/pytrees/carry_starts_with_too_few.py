import jax.numpy as jnp
from jax import lax


def step(carry, x):
    total, peak, count = carry  # ! origin
    return (total + x, jnp.maximum(peak, x), count + 1), None


start = (0.0, 0.0)  # ! carry-unpacked: starts it with 2 values  # ! cure: start = (0.0, 0.0, 0)
lax.scan(step, start, jnp.ones(3))
