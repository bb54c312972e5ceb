import math

import jax
import jax.numpy as jnp
import numpy as np


class Reg:
    def update(self, w):
        self.size = jnp.sum(w**2).item()  # ! item-under-grad


reg = Reg()


def loss(w):
    reg.update(w)
    return w.sum() + reg.size


print(jax.grad(loss)(jnp.ones(2)))
