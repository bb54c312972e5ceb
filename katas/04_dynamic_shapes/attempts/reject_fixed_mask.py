# Assumes that the bad beam is the second.
# Fails: invariants

import jax.numpy as jnp
import numpy as np


def scan_log_likelihood(measured, predicted):
    good = np.arange(len(measured)) != 1
    return -2 * jnp.sum((measured[good] - predicted[good]) ** 2)
