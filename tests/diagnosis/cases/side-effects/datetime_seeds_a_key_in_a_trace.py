import time

import jax
from jax import random


@jax.jit
def roll():
    key = random.PRNGKey(int(time.time()))  # ! clock-in-trace
    return random.randint(key, (), 1, 7)


roll(), roll()
