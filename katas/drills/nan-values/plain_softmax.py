"""`exp(100)` is infinite in float32, and infinity over infinity is NaN. Subtract the largest score,
as `jax.nn.softmax` does.
"""

import jax
import jax.numpy as jnp


@jax.jit
def softmax(scores):
    return jnp.exp(scores) / jnp.exp(scores).sum()


print(softmax(jnp.array([100.0, 1.0])))
