# An infinity becomes a huge number.
# Fails: invariants

import jax.numpy as jnp


def scan_log_likelihood(measured, predicted):
    return -2 * jnp.sum(jnp.nan_to_num(measured - predicted) ** 2)
