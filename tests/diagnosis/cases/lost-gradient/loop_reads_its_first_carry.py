import jax
import jax.numpy as jnp


@jax.jit
def filtered(first, inputs):
    def cell(hidden, x):
        new = jnp.tanh(first + x)  # ! first-value-read: which it never uses  # ! cure: new = jnp.tanh(hidden + x)
        return new, new

    return jax.lax.scan(cell, first, inputs)[1]


print(filtered(jnp.zeros(2), jnp.ones((4, 2))))
