# No one step is small enough to be exact, and large enough for float32.
# Fails: values

import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def surrogate_loss(params: Params, inputs: Array, targets: Array) -> Array:
    predictions = jnp.tanh(inputs @ params["hidden"]) @ params["output"]
    return jnp.mean((predictions - targets) ** 2)


def hessian_times(params: Params, direction: Params, inputs: Array, targets: Array) -> Params:
    def gradient(params):
        return jax.grad(surrogate_loss)(params, inputs, targets)

    moved = jax.tree.map(lambda p, d: p + 1e-3 * d, params, direction)
    return jax.tree.map(lambda a, b: (a - b) / 1e-3, gradient(moved), gradient(params))
