import jax

key = jax.random.key(0)
a, b, c = jax.random.split(key)  # ! split-count: unpacks 3 keys  # ! cure: a, b, c = jax.random.split(key, 3)
