import jax

key = jax.random.key(0)
jax.random.normal(key + 1)  # ! key-as-array: fold_in(key  # ! cure: jax.random.normal(jax.random.fold_in(key, 1))
