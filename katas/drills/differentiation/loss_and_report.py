"""The function returns a pair. `has_aux=True` tells `grad` that only the first part is the loss."""

import jax


def loss(w):
    error = w - 1.0
    return error**2, error


print(jax.grad(loss)(3.0))
