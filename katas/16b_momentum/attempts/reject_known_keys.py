# Written for one model.
# Fails: jit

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
    squares = sum(jnp.sum(leaf**2) for leaf in [grads["gain"], *grads["layer"].values()])
    norm = jnp.sqrt(squares)
    scale = max_norm / jnp.maximum(norm, max_norm)
    velocity = jax.tree.map(lambda v, g: MOMENTUM * v + scale * g, velocity, grads)
    params = jax.tree.map(lambda p, v: p - STEP_SIZE * v, params, velocity)
    return params, velocity
