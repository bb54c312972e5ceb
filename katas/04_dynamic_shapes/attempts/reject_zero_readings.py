# A reading of zero still leaves a residual.
# Fails: values

import jax.numpy as jnp


def scan_log_likelihood(measured, predicted):
    return -2 * jnp.sum((jnp.where(jnp.isfinite(measured), measured, 0.0) - predicted) ** 2)
