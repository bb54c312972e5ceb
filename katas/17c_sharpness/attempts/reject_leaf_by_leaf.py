# This leaves out how each layer's gradient changes with the other layer.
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

    def own_block(name):
        def own_gradient(leaf):
            return gradient({**params, name: leaf})[name]

        return jax.jvp(own_gradient, (params[name],), (direction[name],))[1]

    return {name: own_block(name) for name in params}
