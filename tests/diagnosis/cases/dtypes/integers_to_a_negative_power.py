import jax.numpy as jnp

ranks = jnp.arange(1, 4)
weights = ranks**-1  # ! negative-power: `ranks` is an integer  # ! cure: weights = (1.0 * ranks) ** -1
