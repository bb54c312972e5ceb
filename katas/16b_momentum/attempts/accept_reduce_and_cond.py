# A fold for the norm, and a branch for the factor.

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

MOMENTUM = 0.9
STEP_SIZE = 0.1

Tree = Any


def momentum_update(
    params: Tree, velocity: Tree, grads: Tree, max_norm: Array
) -> tuple[Tree, Tree]:
    norm = jax.tree.reduce(jnp.hypot, jax.tree.map(jnp.linalg.norm, grads))
    scale = jax.lax.cond(norm > max_norm, lambda: max_norm / norm, lambda: 1.0)
    velocity = jax.tree.map(lambda v, g: MOMENTUM * v + scale * g, velocity, grads)
    params = jax.tree.map(lambda p, v: p - STEP_SIZE * v, params, velocity)
    return params, velocity
