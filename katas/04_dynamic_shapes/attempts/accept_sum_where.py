# The reduction does the masking.

import jax.numpy as jnp


def scan_log_likelihood(measured, predicted):
    return -2 * jnp.sum((measured - predicted) ** 2, where=jnp.isfinite(measured))
