import jax.numpy as jnp
from jax import lax


def step(state, x):
    return {"total": state["total"] + x}, x  # ! carry-structure: <- differs  # ! cure: return {**state, "total": state["total"] + x}, x


start = {"total": 0.0, "count": 0}  # ! origin
lax.scan(step, start, jnp.ones(3))
