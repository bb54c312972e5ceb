import jax
import jax.numpy as jnp


def sinc(x):
    return jnp.where(x == 0, 1.0, jnp.sin(x) / x)  # ! bad-derivative


jax.vmap(jax.grad(sinc))(jnp.array([1.0, 0.0]))
