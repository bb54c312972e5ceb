import jax
import jax.numpy as jnp
from flax import linen as nn


class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Dropout(0.5, deterministic=False)(x)  # ! origin


@jax.jit
def run(x, key):
    return Net().apply({}, x)  # ! linen-state: rngs={"dropout": key}  # ! cure: return Net().apply({}, x, rngs={"dropout": key})


run(jnp.ones(3), jax.random.key(0))
