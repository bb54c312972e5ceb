# To print an array is to fetch it.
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
        print("batch", position, "error", error)
        total += error * len(power)
        count += len(power)
        worst = jnp.where(error > worst_error, position, worst)
        worst_error = jnp.maximum(error, worst_error)
    return total / count, worst
