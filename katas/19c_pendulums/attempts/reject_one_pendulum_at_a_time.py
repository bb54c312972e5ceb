# The graph is small, but the pendulums run one after another.
# Fails: cost

import jax
import jax.numpy as jnp
from jax import Array

TICK = 0.1
WALL_ANGLE = 1.0
BOUNCE = 0.5


def swing_one(start: Array, torques: Array, drag: Array) -> Array:
    def tick(state: tuple[Array, Array], torque: Array) -> tuple[tuple[Array, Array], Array]:
        angle, speed = state
        speed += TICK * (torque - jnp.sin(angle) - drag * speed)
        angle += TICK * speed
        speed = jnp.where(angle > WALL_ANGLE, -BOUNCE * speed, speed)
        angle = jnp.minimum(angle, WALL_ANGLE)
        return (angle, speed), angle

    return jax.lax.scan(tick, (start[0], start[1]), torques)[1]


def swing_pendulums(starts: Array, torques: Array, drag: Array) -> Array:
    """Return the angle of each pendulum after each step."""

    def one_pendulum(i, angles):
        return angles.at[i].set(swing_one(starts[i], torques[:, i], drag))

    return jax.lax.fori_loop(0, len(starts), one_pendulum, jnp.zeros(torques.T.shape))
