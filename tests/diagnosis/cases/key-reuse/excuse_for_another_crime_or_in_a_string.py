from jax import random

key = random.key(0)
first = random.normal(key)
second = random.normal(key)  # jaxcrimes: ignore[loops]  # ! repeated-key
third = random.normal(key), "# jaxcrimes: ignore[key-reuse]"  # ! repeated-key
