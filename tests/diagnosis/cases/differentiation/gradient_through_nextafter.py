import jax
import jax.numpy as jnp
from jax import lax


def loss(x):
    gap = jnp.nextafter(x, 2.0) - 1.0  # ! no-derivative: no derivative  # ! cure: gap = jnp.nextafter(lax.stop_gradient(x), 2.0) - 1.0
    return gap * x


jax.grad(loss)(1.0)
