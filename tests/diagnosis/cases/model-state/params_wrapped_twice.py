import jax
import jax.numpy as jnp
from flax import linen as nn

model, x = nn.Dense(2), jnp.ones(3)
params = model.init(jax.random.key(0), x)  # ! origin
model.apply({"params": params}, x)  # ! linen-state: nested twice  # ! cure: model.apply(params, x)
