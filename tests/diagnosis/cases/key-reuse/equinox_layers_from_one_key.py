import equinox as eqx
from jax import random

key = random.key(0)
first = eqx.nn.Linear(3, 3, key=key)
second = eqx.nn.Linear(3, 3, key=key)  # ! repeated-key
