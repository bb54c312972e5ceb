import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array


def solve_kepler(phase: np.ndarray, e: np.ndarray) -> np.float32:
    """The approved solver, by bisection."""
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
    (phase, e), (phase_change, e_change) = inputs, changes
    angle = orbit_angle(phase, e)
    return angle, (phase_change + jnp.sin(angle) * e_change) / (1 - e * jnp.cos(angle))


def satellite_position(phase: Array, e: Array) -> Array:
    """Return x and y from the planet, in units of half the orbit's length."""
    angle = orbit_angle(phase, e)
    return jnp.stack([jnp.cos(angle) - e, jnp.sqrt(1 - e**2) * jnp.sin(angle)])


if __name__ == "__main__":
    example = jnp.array(1.0), jnp.array(0.5)
    print("eagerly:", satellite_position(*example))
    print("under jit:", jax.jit(satellite_position)(*example))
    print("under vmap:", jax.vmap(satellite_position)(jnp.arange(2.0), jnp.full(2, 0.5)))
    print("its velocity:", jax.jacrev(satellite_position)(*example))
