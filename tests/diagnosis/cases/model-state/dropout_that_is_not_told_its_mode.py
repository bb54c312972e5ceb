import flax.linen as nn
import jax.numpy as jnp

train = False
y = nn.Dropout(0.5).apply({}, jnp.ones(3))  # ! refused-state: `deterministic=not train`  # ! cure: y = nn.Dropout(0.5).apply({}, jnp.ones(3), deterministic=not train)
