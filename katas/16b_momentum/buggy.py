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
    raise NotImplementedError


if __name__ == "__main__":
    params = {"layers": [{"weights": jnp.ones(2)}], "gain": jnp.array(1.0)}
    grads = {"layers": [{"weights": jnp.array([3.0, 0.0])}], "gain": jnp.array(4.0)}
    example = params, jax.tree.map(jnp.zeros_like, params), grads, jnp.array(1.0)
    print("eagerly:", momentum_update(*example))
    print("under jit:", jax.jit(momentum_update)(*example))
