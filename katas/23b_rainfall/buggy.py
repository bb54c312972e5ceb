import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

WET_AFTER_WET = 0.7
WET_AFTER_DRY = 0.2

np.random.seed(1)


def sample_rainfall(key: Array, usual_rain: Array) -> Array:
    """Return the rain on each day of one season."""
    rain = np.zeros(len(usual_rain))
    is_wet = False
    for day, usual in enumerate(usual_rain):
        is_wet = np.random.random() < (WET_AFTER_WET if is_wet else WET_AFTER_DRY)
        if is_wet:
            rain[day] = np.random.exponential(usual)
    return rain


if __name__ == "__main__":
    example = jax.random.PRNGKey(0), jnp.full(7, 5.0)
    print("eagerly:", sample_rainfall(*example))
    print("under jit:", jax.jit(sample_rainfall)(*example))
