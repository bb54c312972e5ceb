"""A Linen module holds no parameters. Call `layer.apply(variables, x)`."""

import jax.numpy as jnp
from flax import linen
from jax import random

layer, x = linen.Dense(2), jnp.ones(3)
variables = layer.init(random.key(0), x)
print(layer(x))
