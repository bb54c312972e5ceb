import jax
from jax import random

jax.jit(lambda key, n: random.split(key, n))(random.key(0), 2)  # ! traced-size
