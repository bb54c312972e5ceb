import jax

key = jax.random.key(0)
key = jax.random.split(key)  # ! key-handling: key, subkey =  # ! cure: key, subkey = jax.random.split(key)
print(jax.random.uniform(key))  # ! origin
