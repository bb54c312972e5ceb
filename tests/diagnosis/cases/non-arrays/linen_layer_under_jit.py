from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp


@jax.jit  # ! object-taken-for-array: static_argnames="layer"  # ! cure: @partial(jax.jit, static_argnames="layer")
def predict(layer, variables, x):
    return layer.apply(variables, x)


layer, x = nn.Dense(2, dtype=jnp.float32), jnp.ones(3)
predict(layer, layer.init(jax.random.key(0), x), x)
