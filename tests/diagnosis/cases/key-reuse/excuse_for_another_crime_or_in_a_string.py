from jax import random

key = random.key(0)
first = random.normal(key)
second = random.normal(key)  # jaxcrimes: ignore[loops]  # ! key-reuse
third = random.normal(key), "# jaxcrimes: ignore[key-reuse]"  # ! key-reuse
