import jax
import jax.numpy as jnp
from jax.scipy.linalg import schur


def loss(matrix):
    basis = schur(matrix)[1]  # ! no-derivative: no derivative  # ! cure: basis = schur(jax.lax.stop_gradient(matrix))[1]
    return jnp.sum(basis @ matrix)


jax.grad(loss)(jnp.eye(2))
