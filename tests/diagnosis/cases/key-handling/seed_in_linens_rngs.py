import jax.numpy as jnp
from flax import linen as nn

layer = nn.Dropout(0.5, deterministic=False)
layer.apply({}, jnp.ones(3), rngs={"dropout": 7})  # ! not-a-key: `jax.random.key(7)`
