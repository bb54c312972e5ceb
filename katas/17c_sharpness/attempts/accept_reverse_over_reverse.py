# The gradient of the gradient's inner product with the direction.

import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def surrogate_loss(params: Params, inputs: Array, targets: Array) -> Array:
    predictions = jnp.tanh(inputs @ params["hidden"]) @ params["output"]
    return jnp.mean((predictions - targets) ** 2)


def hessian_times(params: Params, direction: Params, inputs: Array, targets: Array) -> Params:
    def slope(params):
        grads = jax.grad(surrogate_loss)(params, inputs, targets)
        return sum(jnp.vdot(grads[name], direction[name]) for name in grads)

    return jax.grad(slope)(params)
