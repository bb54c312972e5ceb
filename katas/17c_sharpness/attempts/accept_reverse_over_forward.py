# The gradient of the slope along the direction.

import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def surrogate_loss(params: Params, inputs: Array, targets: Array) -> Array:
    predictions = jnp.tanh(inputs @ params["hidden"]) @ params["output"]
    return jnp.mean((predictions - targets) ** 2)


def hessian_times(params: Params, direction: Params, inputs: Array, targets: Array) -> Params:
    def slope(params):
        return jax.jvp(lambda p: surrogate_loss(p, inputs, targets), (params,), (direction,))[1]

    return jax.grad(slope)(params)
