import jax.numpy as jnp


def factorial(n):
    return jnp.prod(jnp.arange(1, n + 1))  # ! integer-overflow: 1,307,674,368,000  # ! cure: return jnp.prod(jnp.arange(1, n + 1).astype(float))


print(factorial(15))
