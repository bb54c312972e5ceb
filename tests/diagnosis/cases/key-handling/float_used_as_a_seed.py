import jax

started = 1700.25
key = jax.random.key(started)  # ! not-a-seed: `jax.random.key(int(started))`  # ! cure: key = jax.random.key(int(started))
