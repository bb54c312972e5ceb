# Good and bad beams are summed apart.

import jax
import jax.numpy as jnp


def scan_log_likelihood(measured, predicted):
    is_bad = (~jnp.isfinite(measured)).astype(int)
    return -2 * jax.ops.segment_sum((measured - predicted) ** 2, is_bad, num_segments=2)[0]
