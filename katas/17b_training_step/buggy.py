import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def class_scores(params: Params, inputs: Array) -> Array:
    return jnp.tanh(inputs @ params["hidden"]) @ params["output"] + params["bias"]


def classifier_step(
    params: Params, inputs: Array, labels: Array, rate: Array
) -> tuple[Params, dict[str, Array]]:
    """Return the parameters after one step of gradient descent, and the metrics before it."""
    raise NotImplementedError


if __name__ == "__main__":
    params = {"hidden": jnp.eye(2), "output": jnp.eye(2, 3), "bias": jnp.zeros(3)}
    example = params, jnp.array([[1.0, 0.0], [0.0, 1.0]]), jnp.array([0, 2]), jnp.array(0.5)
    print("eagerly:", classifier_step(*example))
    print("under jit:", jax.jit(classifier_step)(*example))
