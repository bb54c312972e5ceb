import jax
import jax.numpy as jnp

RANGE_NOISE = 0.5


def scan_log_likelihood(measured: jax.Array, predicted: jax.Array) -> jax.Array:
    """Score a predicted scan against the finite beams of a measured one."""
    valid = jnp.isfinite(measured)
    residuals = jnp.where(valid, measured - predicted, 0.0)
    return -0.5 * jnp.sum((residuals / RANGE_NOISE) ** 2)
