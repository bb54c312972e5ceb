# Assumes that exactly one beam is bad.
# Fails: values

import jax.numpy as jnp


def scan_log_likelihood(measured, predicted):
    (good,) = jnp.nonzero(jnp.isfinite(measured), size=len(measured) - 1)
    return -2 * jnp.sum(jnp.nan_to_num(measured - predicted, posinf=0, neginf=0)[good] ** 2)
