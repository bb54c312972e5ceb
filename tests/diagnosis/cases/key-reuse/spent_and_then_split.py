from jax import random

key = random.key(0)
position = random.normal(key, (2,))
key, part = random.split(key)  # ! repeated-key: Split the key before line 4
heading = random.normal(part)
