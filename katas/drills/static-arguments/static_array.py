"""An array cannot be hashed. It need not be static either: only values that Python must see have to
be.
"""

from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnums=1)
def score(features, weights):
    return features @ weights


print(score(jnp.ones(2), jnp.array([0.5, 2.0])))
