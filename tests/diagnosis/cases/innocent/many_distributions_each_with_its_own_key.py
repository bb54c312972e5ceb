import jax
import jax.numpy as jnp
from jax import random

keys = iter(random.split(random.key(0), 12))
random.beta(next(keys), 2.0, 3.0)
random.choice(next(keys), 9, (3,), replace=False), random.categorical(next(keys), jnp.ones(4))
random.binomial(next(keys), 10, 0.3), random.randint(next(keys), (), 0, 5)
jax.nn.initializers.he_normal()(next(keys), (3, 3))
jax.jit(lambda k: random.double_sided_maxwell(k, 0.0, 1.0))(next(keys))
