from functools import partial

import jax
import jax.numpy as jnp
from flax import linen as nn


class Net(nn.Module):
    widths: tuple

    @nn.compact
    def __call__(self, x):
        return x * len(self.widths)


@partial(jax.jit, static_argnums=0)
def predict(model, x):
    return model.apply({}, x)


net = Net(widths=[4, 2])  # ! unhashable-static: `net.widths`  # ! cure: net = Net(widths=(4, 2))
predict(net, jnp.ones(2))
