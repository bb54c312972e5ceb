import jax
import jax.numpy as jnp
from jax import Array

ForecastBatch = tuple[Array, Array]


@jax.jit
def forecast_error(weights: Array, weather: Array, power: Array) -> Array:
    return jnp.mean(jnp.abs(jax.nn.relu(weather @ weights) - power))


def validate_forecasts(weights: Array, batches: list[ForecastBatch]) -> tuple[Array, Array]:
    """Return the mean error of all the examples, and the position of the worst batch."""
    total, count, worst, worst_error = 0.0, 0, 0, -1.0
    for position, (weather, power) in enumerate(batches):
        error = forecast_error(weights, weather, power).item()
        total += error * len(power)
        count += len(power)
        if error > worst_error:
            worst, worst_error = position, error
    return jnp.array(total / count), jnp.array(worst)


if __name__ == "__main__":
    batches = [(jnp.eye(3), jnp.array([1.0, 2.0, 2.0])), (jnp.ones((1, 3)), jnp.array([4.0]))]
    example = jnp.array([1.0, 2.0, 3.0]), batches
    print("eagerly:", validate_forecasts(*example))
    print("under jit:", jax.jit(validate_forecasts)(*example))
