"""The logarithm makes a NaN, but `where` leaves it out, and no gradient is taken."""

import jax
import jax.numpy as jnp


@jax.jit
def safe_log(x):
    return jnp.where(x > 0, jnp.log(x), 0.0)


print(safe_log(jnp.array([-1.0, 1.0])))
