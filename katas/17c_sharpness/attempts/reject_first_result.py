# The first result of `jvp` is the gradient itself.
# Fails: values

import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def surrogate_loss(params: Params, inputs: Array, targets: Array) -> Array:
    predictions = jnp.tanh(inputs @ params["hidden"]) @ params["output"]
    return jnp.mean((predictions - targets) ** 2)


def hessian_times(params: Params, direction: Params, inputs: Array, targets: Array) -> Params:
    def gradient(params: Params) -> Params:
        return jax.grad(surrogate_loss)(params, inputs, targets)

    product, _ = jax.jvp(gradient, (params,), (direction,))
    return product
