import timeit

import jax


@jax.jit
def sample(key):
    return jax.random.normal(key, (8,))


key = jax.random.key(0)
sample(key)
for _ in range(3):
    latest = sample(key)
timeit.timeit(lambda: sample(key).block_until_ready(), number=3)
