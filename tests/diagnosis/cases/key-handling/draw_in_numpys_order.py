import jax

jax.random.uniform(0, 1, (3,))  # ! key-handling: is given no key
