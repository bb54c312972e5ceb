import jax.numpy as jnp
from jax import Array, lax

DT = 0.5
MOTION = jnp.array([[1.0, DT], [0.0, 1.0]])
MOTION_NOISE = jnp.array([[0.02, 0.0], [0.0, 0.1]])
SENSOR_NOISE = 0.25


def predict(mean: Array, covariance: Array) -> tuple[Array, Array]:
    return MOTION @ mean, MOTION @ covariance @ MOTION.T + MOTION_NOISE


def correct(mean: Array, covariance: Array, reading: Array) -> tuple:
    error = reading - mean[0]
    variance = covariance[0, 0] + SENSOR_NOISE
    gain = covariance[:, 0] / variance
    belief = mean + gain * error, covariance - jnp.outer(gain, covariance[0])
    return belief, error**2 / variance


def track(readings: Array) -> tuple[Array, Array]:
    """Return the filtered position and the surprise, for each reading."""

    def step(belief: tuple, reading: Array) -> tuple:
        (mean, covariance), surprise = correct(*predict(*belief), reading)
        return (mean, covariance), (mean[0], surprise)

    prior = jnp.zeros(2), jnp.eye(2)
    _, (positions, surprises) = lax.scan(step, prior, readings)
    return positions, surprises


if __name__ == "__main__":
    from jax import jit

    example = jnp.array([0.1, 0.6, 0.9, 1.6])
    print("eagerly:", track(example))
    print("under jit:", jit(track)(example))
