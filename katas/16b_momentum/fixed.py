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
    """Return the parameters and the velocity after one step with the clipped gradient."""
    squares = sum(jnp.sum(leaf**2) for leaf in jax.tree.leaves(grads))
    norm = jnp.sqrt(squares)
    scale = max_norm / jnp.maximum(norm, max_norm)
    velocity = jax.tree.map(lambda v, g: MOMENTUM * v + scale * g, velocity, grads)
    params = jax.tree.map(lambda p, v: p - STEP_SIZE * v, params, velocity)
    return params, velocity


if __name__ == "__main__":
    params = {"layers": [{"weights": jnp.ones(2)}], "gain": jnp.array(1.0)}
    grads = {"layers": [{"weights": jnp.array([3.0, 0.0])}], "gain": jnp.array(4.0)}
    example = params, jax.tree.map(jnp.zeros_like, params), grads, jnp.array(1.0)
    print("eagerly:", momentum_update(*example))
    print("under jit:", jax.jit(momentum_update)(*example))
