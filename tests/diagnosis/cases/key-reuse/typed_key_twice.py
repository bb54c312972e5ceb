from jax import random

key = random.key(0)  # ! cure: key, other = random.split(random.key(0))
weights = random.normal(key, (3, 3))
bias = random.uniform(key, (3,))  # ! repeated-key: line 4  # ! cure: bias = random.uniform(other, (3,))
