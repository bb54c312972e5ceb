import jax
import jax.numpy as jnp


def softplus(x):
    return jnp.where(x > 20, x, jnp.log1p(jnp.exp(x)))  # ! bad-derivative


jax.jit(jax.grad(softplus))(100.0)
