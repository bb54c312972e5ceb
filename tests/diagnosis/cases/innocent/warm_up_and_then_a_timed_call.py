import time

import jax
import jax.numpy as jnp
from jax import random


@jax.jit
def f(k, x):
    return x + random.normal(k, x.shape)


k, x = random.key(0), jnp.ones(4)
_ = f(k, x)
t = time.time()
y = f(k, x)
y.block_until_ready()
print(time.time() - t > 0)
