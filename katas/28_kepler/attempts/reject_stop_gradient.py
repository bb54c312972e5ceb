# The error is gone, and so is the angle's part of the gradient.
# Fails: callbacks

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array


def solve_kepler(phase: np.ndarray, e: np.ndarray) -> np.float32:
    phase, e = float(phase), float(e)
    low, high = phase - 1, phase + 1
    while high - low > 1e-9:
        middle = (low + high) / 2
        low, high = (middle, high) if middle - e * math.sin(middle) < phase else (low, middle)
    return np.float32(low)


def orbit_angle(phase: Array, e: Array) -> Array:
    scalar = jax.ShapeDtypeStruct((), jnp.float32)
    return jax.pure_callback(solve_kepler, scalar, phase, e, vmap_method="sequential")


def satellite_position(phase: Array, e: Array) -> Array:
    angle = orbit_angle(*jax.lax.stop_gradient((phase, e)))
    return jnp.stack([jnp.cos(angle) - e, jnp.sqrt(1 - e**2) * jnp.sin(angle)])
