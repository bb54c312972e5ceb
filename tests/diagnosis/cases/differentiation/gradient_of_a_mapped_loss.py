import jax
import jax.numpy as jnp


def loss(w, x):
    return jnp.dot(w, x) ** 2


w, xs = jnp.ones(3), jnp.ones((5, 3))
print(jax.grad(jax.vmap(loss, (None, 0)))(w, xs))  # ! gradient-of-array: put `vmap` outside  # ! cure: print(jax.vmap(jax.grad(loss), (None, 0))(w, xs))
