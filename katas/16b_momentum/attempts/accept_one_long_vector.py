# Flatten the trees, and do plain vector arithmetic.

from typing import Any

import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

MOMENTUM = 0.9
STEP_SIZE = 0.1

Tree = Any


def momentum_update(
    params: Tree, velocity: Tree, grads: Tree, max_norm: Array
) -> tuple[Tree, Tree]:
    flat, rebuild = ravel_pytree(params)
    gradient = ravel_pytree(grads)[0]
    gradient *= jnp.minimum(1.0, max_norm / (jnp.linalg.norm(gradient) + 1e-6))
    speed = MOMENTUM * ravel_pytree(velocity)[0] + gradient
    return rebuild(flat - STEP_SIZE * speed), rebuild(speed)
