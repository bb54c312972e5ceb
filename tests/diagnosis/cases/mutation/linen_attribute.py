import flax.linen as nn
import jax.numpy as jnp
from jax import random


class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        self.last = x  # ! frozen-object: self.variable
        return x


Net().init(random.key(0), jnp.ones(2))
