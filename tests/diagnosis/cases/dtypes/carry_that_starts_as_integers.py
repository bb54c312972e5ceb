import jax
import jax.numpy as jnp
from jax import lax


def running_totals(amounts):
    def step(state, amount):
        total, count = state
        total = total + amount  # ! origin
        return (total, count + 1), total

    start = jnp.array([0, 0])  # ! carry-dtype: `state[0]` starts as int32  # ! cure: start = jnp.asarray(jnp.array([0, 0]), jnp.float32)
    return lax.scan(step, (start, 0), amounts)  # ! origin


jax.jit(running_totals)(jnp.ones((4, 2)))
