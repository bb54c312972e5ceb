# The leaves' norms do not add up to the norm of the whole.
# Fails: values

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
    norm = sum(jnp.linalg.norm(leaf) for leaf in jax.tree.leaves(grads))
    scale = max_norm / jnp.maximum(norm, max_norm)
    velocity = jax.tree.map(lambda v, g: MOMENTUM * v + scale * g, velocity, grads)
    params = jax.tree.map(lambda p, v: p - STEP_SIZE * v, params, velocity)
    return params, velocity
