"""There is no `jit`, but there are only a few operations, each on a million numbers at once."""

import jax.numpy as jnp

prices, amounts = jnp.ones(1_000_000), jnp.ones(1_000_000)
print((prices * amounts).sum())
