"""The inner sizes of a product must agree, and these are 2 and 5. It should be `batch @
weights`.
"""

import jax
import jax.numpy as jnp


@jax.jit
def layer(weights, batch):
    return jnp.tanh(weights @ batch)


print(layer(jnp.ones((3, 2)), jnp.ones((5, 3))))
