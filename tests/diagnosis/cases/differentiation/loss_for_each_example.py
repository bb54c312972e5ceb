import jax
import jax.numpy as jnp


def loss(w, x, y):
    return (x @ w - y) ** 2  # ! gradient-of-array: shape (4,)  # ! cure: return ((x @ w - y) ** 2).mean()


@jax.jit
def step(w, x, y):
    return w - 0.1 * jax.grad(loss)(w, x, y)  # ! origin


step(jnp.ones(2), jnp.ones((4, 2)), jnp.ones(4))
