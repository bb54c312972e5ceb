from jax import random

price = 100.0  # ! cure: price, key = 100.0, random.PRNGKey(42)
for _ in range(5):
    key = random.PRNGKey(42)  # ! seed-in-loop: same seed  # ! cure: key, part = random.split(key)
    shock = random.normal(key)  # ! cure: shock = random.normal(part)
    price = price * (1 + 0.01 * shock)
