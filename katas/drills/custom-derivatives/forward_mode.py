"""A `custom_vjp` says only how to go backwards. A `custom_jvp` serves both modes."""

import jax
import jax.numpy as jnp


@jax.custom_vjp
def limited(x):
    return x


limited.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -1, 1),))
print(jax.jacfwd(limited)(2.0))
