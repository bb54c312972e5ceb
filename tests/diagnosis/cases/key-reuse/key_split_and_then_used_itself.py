from jax import random

key = random.key(0)
first, second = random.split(key)
random.normal(first)
random.normal(first, (3,))  # ! repeated-key
