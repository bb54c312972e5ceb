import jax.numpy as jnp
from jax import lax


def step(level, rain):
    if level + rain > 10:  # ! traced-condition: `lax.scan`
        return 0.0, None
    return level + rain, None


lax.scan(step, 0.0, jnp.ones(4))
