"""The loss reads the global `params`, which is a constant to JAX, and never its own argument."""

import jax
import jax.numpy as jnp

params = {"slope": jnp.array(2.0)}


def loss(trial):
    guess = params["slope"] * 3.0
    return (guess - 9.0) ** 2


print(jax.grad(loss)(params))
