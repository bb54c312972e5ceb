"""`round` is flat between its jumps, so the gradient is zero for every rate. Round only the price
that you show.
"""

import jax
import jax.numpy as jnp


def shortfall(rate):
    price = jnp.round(rate * 3.0)
    return (price - 10.0) ** 2


print(jax.jit(jax.grad(shortfall))(1.2))
