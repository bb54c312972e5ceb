from functools import partial

import jax
import jax.numpy as jnp


def init(params):
    zeros = jnp.zeros_like(params)
    return {"mean": zeros, "square": zeros}  # ! donated-twice: `state["mean"]` and `state["square"]` are one array  # ! cure: return {"mean": zeros, "square": jnp.copy(zeros)}


@partial(jax.jit, donate_argnums=0)
def update(state, grads):
    return {"mean": state["mean"] + grads, "square": state["square"] + grads**2}


state = init(jnp.ones(3))
state = update(state, jnp.ones(3))  # ! origin
