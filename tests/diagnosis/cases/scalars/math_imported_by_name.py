from math import sqrt

import jax
import jax.numpy as jnp

jax.vmap(lambda x: sqrt(x))(jnp.ones(2))  # ! python-number: jax.numpy
