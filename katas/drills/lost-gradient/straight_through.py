"""The rounding is inside `stop_gradient`, and the gradient goes round it by way of `price`."""

import jax
import jax.numpy as jnp


def shortfall(rate):
    price = rate * 3.0
    shown = price + jax.lax.stop_gradient(jnp.round(price) - price)
    return (shown - 10.0) ** 2


print(jax.jit(jax.grad(shortfall))(1.2))
