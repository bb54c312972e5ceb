import jax
import jax.numpy as jnp
import numpy as np


def size(v):
    return np.linalg.norm(v)  # ! numpy-function


def unit(v):
    return v / size(v)


def heading(a, b):
    return unit(b - a)


jax.jit(heading)(jnp.ones(2), jnp.zeros(2))
