"""The logarithm of 0 is masked in the value, but its infinite slope meets a zero on the way
back.
"""

import jax
import jax.numpy as jnp


def entropy(p):
    terms = p * jnp.log(p)
    return -jnp.where(p > 0, terms, 0.0).sum()


print(jax.jit(jax.grad(entropy))(jnp.array([0.0, 1.0])))
