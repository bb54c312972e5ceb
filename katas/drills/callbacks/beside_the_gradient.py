"""The callback is given only the data. No gradient passes through it, so it needs no rule."""

import jax
import jax.numpy as jnp
import numpy as np


def cost(price, volume):
    return price * jax.pure_callback(np.cbrt, volume, volume)


print(jax.grad(cost)(2.0, jnp.float32(27)))
