import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

TICK = 0.1
WALL_ANGLE = 1.0
BOUNCE = 0.5


def swing_pendulums(starts: Array, torques: Array, drag: Array) -> Array:
    """Return the angle of each pendulum after each step."""
    steps, count = torques.shape
    angles = np.zeros((count, steps), np.float32)
    for pendulum in range(count):
        angle, speed = starts[pendulum]
        for time in range(steps):
            speed += TICK * (torques[time, pendulum] - np.sin(angle) - drag * speed)
            angle += TICK * speed
            if angle > WALL_ANGLE:
                angle, speed = WALL_ANGLE, -BOUNCE * speed
            angles[pendulum, time] = angle
    return angles


if __name__ == "__main__":
    example = jnp.array([[0.0, 1.0], [0.9, 2.0]]), jnp.ones((3, 2)), jnp.array(0.2)
    print("eagerly:", swing_pendulums(*example))
    print("under jit:", jax.jit(swing_pendulums)(*example))
