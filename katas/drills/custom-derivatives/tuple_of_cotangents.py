"""The forward rule returns the result and what to keep, and the backward rule a tuple of one. The
gradient is clipped to 1.
"""

import jax
import jax.numpy as jnp


@jax.custom_vjp
def limited(x):
    return x


limited.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -1, 1),))
print(jax.grad(lambda x: 5 * limited(x))(2.0))
