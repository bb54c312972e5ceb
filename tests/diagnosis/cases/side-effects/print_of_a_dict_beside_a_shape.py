import math

import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def f(x):
    stats = {"m": x.mean()}
    print("compiled stats", stats, x.shape)  # ! print-in-trace: shows a tracer
    return x


f(jnp.eye(2))
f(jnp.eye(2))
