import jax.numpy as jnp

counts = jnp.zeros(3)
jnp.add.at(counts, 0, 1)  # ! in-place-call: inplace=False
