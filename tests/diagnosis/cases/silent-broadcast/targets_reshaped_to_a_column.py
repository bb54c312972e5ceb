import jax
import jax.numpy as jnp

x = jnp.linspace(0, 1, 5)
y = (2 * x).reshape(-1, 1)


def mse(w, x, y):
    return jnp.mean((w * x - y) ** 2)  # ! column-meets-vector


jax.grad(mse)(1.0, x, y)
