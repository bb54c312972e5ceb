import numpy as np
from jax import Array

BEACONS = np.array([[0.0, 0.0], [10.0, 0.0], [0.0, 10.0]])
RANGE_NOISE = 0.5


def expected_ranges(particles: Array) -> Array:
    """Return each particle's distance from each beacon."""
    return np.linalg.norm(particles[:, None, :] - BEACONS, axis=-1)


def log_likelihoods(particles: Array, ranges: Array) -> Array:
    errors = (expected_ranges(particles) - ranges) / RANGE_NOISE
    return -0.5 * np.sum(errors**2, axis=1)


def normalised_weights(scores: Array) -> Array:
    likelihoods = np.exp(np.asarray(scores, dtype=float))
    return likelihoods / np.sum(likelihoods)


def effective_count(weights: Array) -> Array:
    """Return how many particles still matter. A low count calls for resampling."""
    return 1 / np.sum(weights**2)


def locate(particles: Array, ranges: Array) -> tuple[Array, Array]:
    """Return the weighted mean of the particles, and their effective count."""
    weights = normalised_weights(log_likelihoods(particles, ranges))
    return np.dot(weights, particles), effective_count(weights)


if __name__ == "__main__":
    from jax import jit
    from jax.numpy import array

    example = array([[2.0, 3.0], [2.5, 3.0], [6.0, 1.0]]), array([3.7, 8.4, 7.3])
    print("eagerly:", locate(*example))
    print("under jit:", jit(locate)(*example))
