import jax

noise = jax.random.normal(shape=(3,))  # ! no-key: `normal(key, shape  # ! cure: noise = jax.random.normal(jax.random.key(0), (3,))
