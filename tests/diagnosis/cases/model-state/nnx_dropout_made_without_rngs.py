import jax.numpy as jnp
from flax import nnx

rngs = nnx.Rngs(0)
drop = nnx.Dropout(0.5)  # ! dropout-without-rngs: rngs=rngs  # ! cure: drop = nnx.Dropout(0.5, rngs=rngs)
drop(jnp.ones(3))  # ! origin
