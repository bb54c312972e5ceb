"""A `jvp` rule returns a pair: the result, and its tangent."""

import jax
import jax.numpy as jnp


@jax.custom_jvp
def rounded(x):
    return jnp.round(x)


rounded.defjvp(lambda primals, tangents: tangents[0])
print(jax.grad(rounded)(2.3))
