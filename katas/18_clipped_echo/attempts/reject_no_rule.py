# The true gradient, which explodes.
# Fails: custom_gradient


import jax
import jax.numpy as jnp
from jax import Array


def final_echo(feedback: Array, samples: Array, limit: Array) -> Array:

    def hear(state: Array, sample: Array) -> tuple[Array, None]:
        return feedback * state + sample, None

    return jax.lax.scan(hear, jnp.zeros(()), samples)[0]
