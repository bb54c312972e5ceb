# The angles are written into an array, as in NumPy.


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

    def record(time, carry):
        state, angle = tick(carry[0], torques[time])
        return state, carry[1].at[time].set(angle)

    return jax.lax.fori_loop(0, len(torques), record, (tuple(start), jnp.zeros_like(torques)))[1]


def swing_pendulums(starts: Array, torques: Array, drag: Array) -> Array:
    return jax.vmap(swing_one, in_axes=(0, 1, None))(starts, torques, drag)
