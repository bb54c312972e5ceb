from jax import random

key = random.PRNGKey(0)
for _ in range(3):
    _, sub = random.split(key)  # ! repeated-key
    print(random.uniform(sub))
