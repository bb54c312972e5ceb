from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp


class Joint(eqx.Module):
    angles: jax.Array
    bend: Callable


@eqx.filter_jit
def reach(joint):
    return joint.bend(joint.angles).sum()


for _ in range(16):
    joint = Joint(jnp.ones(3), lambda x: jnp.cos(x))
    for _ in range(10):
        reach(joint)  # ! compiled-again: `joint.bend` is a new function

# The advice, followed:
# - lambda x: jnp.cos(x)
# + jnp.cos
