import jax
import jax.numpy as jnp


def predict(w, x, offset):
    return w @ x + offset


batched = jax.jit(jax.vmap(predict, in_axes=(None, 0)))  # ! in-axes-count: Add an entry for `offset`  # ! cure: batched = jax.jit(jax.vmap(predict, in_axes=(None, 0, None)))
batched(jnp.ones(2), jnp.ones((3, 2)), 0.5)  # ! origin
