# The indices are padded to the full length.

import jax.numpy as jnp


def scan_log_likelihood(measured, predicted):
    beams = len(measured)
    (good,) = jnp.nonzero(jnp.isfinite(measured), size=beams, fill_value=beams)
    residuals = (measured - predicted).at[good].get(mode="fill", fill_value=0.0)
    return -2 * residuals @ residuals
