"""`grad` needs one number to differentiate. Sum the errors, or use `jax.jacobian`."""

import jax
import jax.numpy as jnp


def errors(w):
    return (w - 1.0) ** 2


print(jax.grad(errors)(jnp.zeros(2)))
