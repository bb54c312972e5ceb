# Right in float32, and widens bfloat16.
# Fails: precision

import jax.numpy as jnp
from jax import Array, lax

STAGE_GAIN = 0.3


def low_pass(samples: Array) -> Array:

    def take_sample(stages: Array, sample: Array) -> tuple[Array, Array]:
        first = stages[0] + STAGE_GAIN * (sample - stages[0])
        second = stages[1] + STAGE_GAIN * (first - stages[1])
        return jnp.stack([first, second]), second

    at_rest = jnp.array([0.0, 0.0])
    _, smoothed = lax.scan(take_sample, at_rest, samples)
    return smoothed
