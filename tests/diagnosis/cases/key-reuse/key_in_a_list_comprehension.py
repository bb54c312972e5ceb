from jax import random

key = random.PRNGKey(5)
samples = [random.uniform(key) for _ in range(4)]  # ! repeated-key
