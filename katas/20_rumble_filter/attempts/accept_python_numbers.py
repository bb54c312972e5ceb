# Python numbers take the dtype of the arrays that they meet.

from jax import Array, lax

STAGE_GAIN = 0.3


def low_pass(samples: Array) -> Array:

    def take_sample(stages: Array, sample: Array) -> tuple[Array, Array]:
        first = stages[0] + STAGE_GAIN * (sample - stages[0])
        second = stages[1] + STAGE_GAIN * (first - stages[1])
        return (first, second), second

    at_rest = (0.0, 0.0)
    _, smoothed = lax.scan(take_sample, at_rest, samples)
    return smoothed
