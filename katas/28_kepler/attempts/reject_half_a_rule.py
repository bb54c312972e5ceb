# The rule leaves out the eccentricity.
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


@jax.custom_jvp
def orbit_angle(phase: Array, e: Array) -> Array:
    scalar = jax.ShapeDtypeStruct((), jnp.float32)
    return jax.pure_callback(solve_kepler, scalar, phase, e, vmap_method="sequential")


@orbit_angle.defjvp
def orbit_angle_jvp(inputs: tuple[Array, ...], changes: tuple[Array, ...]) -> tuple[Array, Array]:
    (phase, e), (phase_change, _) = inputs, changes
    angle = orbit_angle(phase, e)
    return angle, phase_change / (1 - e * jnp.cos(angle))


def satellite_position(phase: Array, e: Array) -> Array:
    angle = orbit_angle(phase, e)
    return jnp.stack([jnp.cos(angle) - e, jnp.sqrt(1 - e**2) * jnp.sin(angle)])
