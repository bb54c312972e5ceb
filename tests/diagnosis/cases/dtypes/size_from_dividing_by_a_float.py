import jax.numpy as jnp

metres, spacing = 3, 0.5
posts = metres / spacing  # ! float-for-integer: `int(metres / spacing)`  # ! cure: posts = int(metres / spacing)
heights = jnp.ones(posts)  # ! origin
