# Lists and dicts that the function makes for itself are not side effects.

import jax.numpy as jnp


def pd_control(angles, velocities, target):
    parts = {}
    parts["error"] = target - angles
    squares = []
    for joint in range(len(angles)):
        squares.append(parts["error"][joint] ** 2)
    return 20 * jnp.tanh((12 * parts["error"] - 1.5 * velocities) / 20), sum(squares)
