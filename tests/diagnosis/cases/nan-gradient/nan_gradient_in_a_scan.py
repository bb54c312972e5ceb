import jax
import jax.numpy as jnp
from jax import lax


def drain(level):
    def step(h, _):
        flow = jnp.where(h > 0, jnp.sqrt(h), 0.0)  # ! bad-derivative
        return h - flow, None

    return lax.scan(step, level, None, length=3)[0]


jax.grad(drain)(0.5)
