"""`jnp.copy` has memory of its own, so it survives the donation. A plain assignment would not."""

import jax
import jax.numpy as jnp

decay = jax.jit(lambda w: 0.9 * w, donate_argnums=0)
weights = jnp.ones(2)
before = jnp.copy(weights)
weights = decay(weights)
print(weights - before)
