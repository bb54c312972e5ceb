import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def loss(x):
    weight = jax.pure_callback(np.cos, x, x)  # ! differentiated-callback: A callback  # ! cure: weight = jax.pure_callback(np.cos, x, lax.stop_gradient(x))
    return weight * x


jax.grad(loss)(jnp.array(1.0))
