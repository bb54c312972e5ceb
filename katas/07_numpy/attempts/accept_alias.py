# `np` is only a name.

import jax.numpy as np


def fingertip(angles, lengths):
    headings = np.cumsum(angles)
    return np.array([lengths @ np.cos(headings), lengths @ np.sin(headings)])
