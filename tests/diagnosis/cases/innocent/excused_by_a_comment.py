import jax
from jax import random

calls = 0


@jax.jit
def pair(key):
    global calls
    calls += 1  # jaxcrimes: ignore[changed-state]
    first = random.normal(key)
    second = random.normal(
        key,
    )  # jaxcrimes: ignore[out-of-bounds, key-reuse]
    return first, second


pair(random.key(0))
