# The Hessian is symmetric, so its transpose will do.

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

    return jax.vjp(gradient, params)[1](direction)[0]
