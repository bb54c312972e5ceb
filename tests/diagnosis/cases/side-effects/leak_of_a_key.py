import jax
from jax import random


class Keys:
    def __init__(self):
        self.key = random.key(0)

    def next(self):
        self.key, sub = random.split(self.key)  # ! leaked-tracer
        return sub


keys = Keys()
jax.jit(lambda x: x + random.normal(keys.next()))(1.0)
keys.next()
