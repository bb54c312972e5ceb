import jax
import jax.numpy as jnp
from jax import lax


@jax.jit
def run(x):
    def body(i, state):
        return state[0] + 1, x * i

    start = (0.0, None)  # ! carry-structure: zeros at `[1]`  # ! cure: start = (0.0, jnp.zeros(2))
    return lax.fori_loop(0, 3, body, start)


run(jnp.ones(2))
