import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def surrogate_loss(params: Params, inputs: Array, targets: Array) -> Array:
    predictions = jnp.tanh(inputs @ params["hidden"]) @ params["output"]
    return jnp.mean((predictions - targets) ** 2)


def hessian_times(params: Params, direction: Params, inputs: Array, targets: Array) -> Params:
    """Return the Hessian of the loss at `params`, times `direction`."""
    raise NotImplementedError


if __name__ == "__main__":
    params = {"hidden": jnp.eye(2, 3), "output": jnp.ones(3)}
    direction = jax.tree.map(jnp.ones_like, params)
    example = params, direction, jnp.eye(2), jnp.array([1.0, -1.0])
    print("eagerly:", hessian_times(*example))
    print("under jit:", jax.jit(hessian_times)(*example))
