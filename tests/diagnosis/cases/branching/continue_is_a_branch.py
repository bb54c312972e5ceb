import jax
import jax.numpy as jnp


@jax.jit
def total(xs):
    result = 0.0
    for i in range(3):
        if xs[i] < 0:  # ! traced-condition
            continue
        result += xs[i]
    return result


total(jnp.ones(3))
