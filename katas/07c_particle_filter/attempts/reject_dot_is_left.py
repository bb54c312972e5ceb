# One NumPy call remains.
# Fails: jit

import jax.numpy as jnp
import numpy as np
from jax import Array

BEACONS = np.array([[0.0, 0.0], [10.0, 0.0], [0.0, 10.0]])
RANGE_NOISE = 0.5


def expected_ranges(particles: Array) -> Array:
    return jnp.linalg.norm(particles[:, None, :] - BEACONS, axis=-1)


def log_likelihoods(particles: Array, ranges: Array) -> Array:
    errors = (expected_ranges(particles) - ranges) / RANGE_NOISE
    return -0.5 * jnp.sum(errors**2, axis=1)


def normalised_weights(scores: Array) -> Array:
    likelihoods = jnp.exp(scores - scores.max())
    return likelihoods / jnp.sum(likelihoods)


def effective_count(weights: Array) -> Array:
    return 1 / jnp.sum(weights**2)


def locate(particles: Array, ranges: Array) -> tuple[Array, Array]:
    weights = normalised_weights(log_likelihoods(particles, ranges))
    return np.dot(weights, particles), effective_count(weights)
