import jax
import jax.numpy as jnp


@jax.jit
def step(w, x, y):
    def loss(w):
        squared = (x * w - y) ** 2  # ! bad-derivative
        return jnp.where(jnp.isnan(y), 0.0, squared).sum()

    return w - 0.1 * jax.grad(loss)(w)


w = jnp.array(1.0)
for y in ([1.0, 2.0], [1.0, 2.0], [1.0, jnp.nan], [1.0, 2.0]):
    w = step(w, jnp.ones(2), jnp.array(y))
