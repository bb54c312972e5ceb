import jax.numpy as jnp
from jax import lax


def digits(n):
    def body(state):
        rest, count = state
        return rest / 10, count + 1  # ! carry-dtype: write `//`  # ! cure: return rest // 10, count + 1

    return lax.while_loop(lambda state: state[0] > 0, body, (n, 0))[1]


digits(jnp.int32(1234))
