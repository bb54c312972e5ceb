import jax

jax.random.uniform(0, 1, (3,))  # ! not-a-key: is given no key
