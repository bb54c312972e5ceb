"""The result takes the name of the donated array, so nothing can reach the old one."""

import jax
import jax.numpy as jnp

decay = jax.jit(lambda w: 0.9 * w, donate_argnums=0)
weights = jnp.ones(2)
for _ in range(2):
    weights = decay(weights)
print(weights)
