# The limit gets the state's gradient.
# Fails: custom_gradient


import jax
import jax.numpy as jnp
from jax import Array


@jax.custom_vjp
def clip_gradient(state: Array, limit: Array) -> Array:
    return state


def clip_forward(state: Array, limit: Array) -> tuple[Array, Array]:
    return state, limit


def clip_backward(limit: Array, slope: Array) -> tuple[Array | None, ...]:
    return None, jnp.clip(slope, -limit, limit)


clip_gradient.defvjp(clip_forward, clip_backward)


def final_echo(feedback: Array, samples: Array, limit: Array) -> Array:

    def hear(state: Array, sample: Array) -> tuple[Array, None]:
        return clip_gradient(feedback * state + sample, limit), None

    return jax.lax.scan(hear, jnp.zeros(()), samples)[0]
