import jax

key = jax.random.key(0)
for _ in range(2):
    print(jax.random.normal(key))
    (key,) = jax.random.split(key, 1)  # ! not: repeated-key
