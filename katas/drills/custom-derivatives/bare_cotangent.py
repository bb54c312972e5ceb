"""A backward rule returns a tuple with one entry for each argument, even if there is only one."""

import jax
import jax.numpy as jnp


@jax.custom_vjp
def limited(x):
    return x


limited.defvjp(lambda x: (x, None), lambda _, g: jnp.clip(g, -1, 1))
print(jax.grad(limited)(2.0))
