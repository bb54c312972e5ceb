import timeit

import jax.numpy as jnp

x = jnp.ones((8, 8))
timeit.timeit(lambda: jnp.dot(x, x), number=3)  # ! clock-stopped-early  # ! cure: timeit.timeit(lambda: jnp.dot(x, x).block_until_ready(), number=3)
