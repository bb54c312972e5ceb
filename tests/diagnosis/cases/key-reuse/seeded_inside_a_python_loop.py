from jax import random

price = 100.0
for _ in range(5):
    key = random.PRNGKey(42)  # ! seed-in-loop: same seed
    shock = random.normal(key)
    price = price * (1 + 0.01 * shock)
