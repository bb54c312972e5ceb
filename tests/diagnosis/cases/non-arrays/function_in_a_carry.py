import jax.numpy as jnp
from jax import lax


def step(carry, x):
    total, squash = carry
    return (total + squash(x), squash), None


start = (0.0, jnp.tanh)  # ! origin
lax.scan(step, start, jnp.ones(3))  # ! non-array-argument: `start[1]` is a function
