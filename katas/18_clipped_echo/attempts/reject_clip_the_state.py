# Clips the value, and not the gradient.
# Fails: values


import jax
import jax.numpy as jnp
from jax import Array


def final_echo(feedback: Array, samples: Array, limit: Array) -> Array:

    def hear(state: Array, sample: Array) -> tuple[Array, None]:
        return jnp.clip(feedback * state + sample, -limit, limit), None

    return jax.lax.scan(hear, jnp.zeros(()), samples)[0]
