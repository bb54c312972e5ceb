import timeit

import jax.numpy as jnp

x = jnp.ones((8, 8))
timeit.timeit(lambda: jnp.dot(x, x), number=3)  # ! async-timing  # ! cure: timeit.timeit(lambda: jax.block_until_ready(jnp.dot(x, x)), number=3)
