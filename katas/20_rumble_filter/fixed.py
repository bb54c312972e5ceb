import jax
import jax.numpy as jnp
from jax import Array, lax

STAGE_GAIN = 0.3


def low_pass(samples: Array) -> Array:
    """Smooth the samples with two stages in a row."""

    def take_sample(stages: Array, sample: Array) -> tuple[Array, Array]:
        first = stages[0] + STAGE_GAIN * (sample - stages[0])
        second = stages[1] + STAGE_GAIN * (first - stages[1])
        return jnp.stack([first, second]), second

    at_rest = jnp.zeros(2, samples.dtype)
    _, smoothed = lax.scan(take_sample, at_rest, samples)
    return smoothed


if __name__ == "__main__":
    example = (jnp.array([1.0, 1.0, -1.0, 0.5]),)
    print("eagerly:", low_pass(*example))
    print("under jit:", jax.jit(low_pass)(*example))
