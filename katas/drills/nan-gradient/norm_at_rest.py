"""The square root inside the norm has an infinite slope at zero, and squaring afterwards does not
undo it. Write `jnp.sum(velocity**2)`.
"""

import jax
import jax.numpy as jnp


def energy(velocity):
    speed = jnp.linalg.norm(velocity)
    return 0.5 * speed**2


print(jax.jit(jax.grad(energy))(jnp.zeros(2)))
