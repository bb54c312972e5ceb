"""Donating hands the array's memory to the result. `before` is the same array, and is gone."""

import jax
import jax.numpy as jnp

decay = jax.jit(lambda w: 0.9 * w, donate_argnums=0)
before = jnp.ones(2)
after = decay(before)
print(after - before)
