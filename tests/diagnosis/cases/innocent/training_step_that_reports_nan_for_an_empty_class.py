import jax
import jax.numpy as jnp


@jax.jit
def step(w, x, y):
    grads = jax.grad(lambda w: jnp.mean((x @ w - y) ** 2))(w)
    return w - 0.1 * grads, jnp.mean(y, where=y > 100)


step(jnp.ones(2), jnp.ones((3, 2)), jnp.ones(3))
