import jax

key = jax.random.key(0)
key = jax.random.split(key)  # ! batch-of-keys: key, subkey =  # ! cure: key, subkey = jax.random.split(key)
print(jax.random.uniform(key))  # ! origin
