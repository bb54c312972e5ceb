import jax
import jax.numpy as jnp


@jax.jit
def normalise(x):
    return x / jnp.linalg.norm(x, axis=-1, keepdims=True)


@jax.jit
def similarity(catalogue, questions, projection):
    left = catalogue[:, :5]
    right = questions[:, 3:]  # origin
    left, right = normalise(left), normalise(right)
    return left.sum() + right @ projection  # fails


similarity(jnp.ones((4, 8)), jnp.ones((4, 8)), jnp.ones((6, 2)))
