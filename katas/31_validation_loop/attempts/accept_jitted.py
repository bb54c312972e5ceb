# One program for the whole list.

import jax
import jax.numpy as jnp
from jax import Array

ForecastBatch = tuple[Array, Array]


@jax.jit
def forecast_error(weights: Array, weather: Array, power: Array) -> Array:
    return jnp.mean(jnp.abs(jax.nn.relu(weather @ weights) - power))


@jax.jit
def validate_forecasts(weights: Array, batches: list[ForecastBatch]) -> tuple[Array, Array]:
    errors = jnp.stack([forecast_error(weights, weather, power) for weather, power in batches])
    lengths = jnp.array([len(power) for _, power in batches])
    return jnp.average(errors, weights=lengths), jnp.argmax(errors)
