# NaN times zero is NaN, although the compiler hides that.
# Fails: values

import jax.numpy as jnp


def scan_log_likelihood(measured, predicted):
    return -2 * jnp.sum((measured - predicted) ** 2 * jnp.isfinite(measured))
