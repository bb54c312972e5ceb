# JAX works the rule out from the equation.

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
    angle = jax.lax.custom_root(
        lambda angle: angle - e * jnp.sin(angle) - phase,
        phase,
        solve=lambda equation, guess: orbit_angle(phase, e),
        tangent_solve=lambda slope, change: change / slope(1.0),
    )
    return jnp.stack([jnp.cos(angle) - e, jnp.sqrt(1 - e**2) * jnp.sin(angle)])
