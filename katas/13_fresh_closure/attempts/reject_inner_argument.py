# Nothing is closed over, but each call still jits a new function.
# Fails: compile

import jax
import jax.numpy as jnp

PASSES = 3


def blur(signal, strength):
    @jax.jit
    def diffuse(values, strength):
        for _ in range(PASSES):
            values = values + strength * ((jnp.roll(values, 1) + jnp.roll(values, -1)) / 2 - values)
        return values

    return diffuse(signal, strength)
