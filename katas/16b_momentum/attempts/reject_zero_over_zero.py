# Right for every gradient but zero.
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
    squares = sum(jnp.sum(leaf**2) for leaf in jax.tree.leaves(grads))
    norm = jnp.sqrt(squares)
    scale = jnp.minimum(norm, max_norm) / norm
    velocity = jax.tree.map(lambda v, g: MOMENTUM * v + scale * g, velocity, grads)
    params = jax.tree.map(lambda p, v: p - STEP_SIZE * v, params, velocity)
    return params, velocity
