import jax.numpy as jnp

links = jnp.ones((2, 2))
jnp.fill_diagonal(links, 0)  # ! in-place-call: inplace=False  # ! cure: links = jnp.fill_diagonal(links, 0, inplace=False)
