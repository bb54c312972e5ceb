import jax
import jax.numpy as jnp
from jax.experimental import io_callback

saved = []


def save(state):
    saved.append(state)
    return state


def checkpoint(state):
    return jax.pure_callback(save, state, state)  # ! callback-never-runs: io_callback  # ! cure: return io_callback(save, state, state)


def step(state, push):
    checkpoint(state)
    return state + push, None


print(jax.lax.scan(step, jnp.zeros(2), jnp.ones(3))[0], len(saved))
