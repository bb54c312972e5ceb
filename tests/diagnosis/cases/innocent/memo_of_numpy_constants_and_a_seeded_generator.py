import jax
import jax.numpy as jnp
import numpy as np

WINDOWS = {}


def window(n):
    if n not in WINDOWS:
        WINDOWS[n] = np.hanning(n)
    return WINDOWS[n]


@jax.jit
def f(x):
    return x * window(len(x)) + np.random.default_rng(0).normal(size=len(x))  # ! not: host-entropy  # ! not: host-generator


f(jnp.ones(4)), f(jnp.ones(4)), f(jnp.ones(5)), f(jnp.ones(4))
