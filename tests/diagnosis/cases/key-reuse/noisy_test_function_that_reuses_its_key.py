from jax import random


def test_signal(key):
    a = random.normal(key, (3,))
    b = random.normal(key, (3,))  # ! repeated-key
    return a + b


test_signal(random.key(0))
