# A step of Newton's method from the root goes nowhere, and has the root's slope.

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
    root = orbit_angle(*jax.lax.stop_gradient((phase, e)))
    angle = root - (root - e * jnp.sin(root) - phase) / (1 - e * jnp.cos(root))
    return jnp.stack([jnp.cos(angle) - e, jnp.sqrt(1 - e**2) * jnp.sin(angle)])
