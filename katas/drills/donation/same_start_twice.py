"""The first call consumed `start`, so the second is given a deleted array."""

import jax
import jax.numpy as jnp

scale = jax.jit(lambda w, gain: gain * w, donate_argnums=0)
start = jnp.ones(2)
slow = scale(start, 0.9)
fast = scale(start, 0.5)
print(slow, fast)
