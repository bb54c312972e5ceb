# Right, by way of the whole matrix.
# Fails: cost

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

Params = dict[str, Array]


def surrogate_loss(params: Params, inputs: Array, targets: Array) -> Array:
    predictions = jnp.tanh(inputs @ params["hidden"]) @ params["output"]
    return jnp.mean((predictions - targets) ** 2)


def hessian_times(params: Params, direction: Params, inputs: Array, targets: Array) -> Params:
    flat, unravel = ravel_pytree(params)
    hessian = jax.hessian(lambda flat: surrogate_loss(unravel(flat), inputs, targets))(flat)
    return unravel(hessian @ ravel_pytree(direction)[0])
