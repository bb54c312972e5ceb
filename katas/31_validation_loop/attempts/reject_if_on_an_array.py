# `.item()` is gone, but `if` needs the number too.
# Fails: waits

import jax
import jax.numpy as jnp
from jax import Array

ForecastBatch = tuple[Array, Array]


@jax.jit
def forecast_error(weights: Array, weather: Array, power: Array) -> Array:
    return jnp.mean(jnp.abs(jax.nn.relu(weather @ weights) - power))


def validate_forecasts(weights: Array, batches: list[ForecastBatch]) -> tuple[Array, Array]:
    total, count, worst, worst_error = 0.0, 0, 0, -1.0
    for position, (weather, power) in enumerate(batches):
        error = forecast_error(weights, weather, power)
        total += error * len(power)
        count += len(power)
        if error > worst_error:
            worst, worst_error = position, error
    return jnp.array(total / count), jnp.array(worst)
