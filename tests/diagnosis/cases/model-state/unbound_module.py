import jax
import jax.numpy as jnp
from flax import linen as nn


class Net(nn.Module):
    def setup(self):
        self.layer = nn.Dense(2)

    def __call__(self, x):
        return self.layer(x)


net, x = Net(), jnp.ones(3)
variables = net.init(jax.random.key(0), x)
net(x)  # ! linen-state: `net.apply(variables, x)`  # ! cure: net.apply(variables, x)
