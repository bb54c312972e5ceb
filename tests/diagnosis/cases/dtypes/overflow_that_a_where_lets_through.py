import jax.numpy as jnp

seconds = jnp.array([3, 40_000]) * jnp.array([86_400, 86_400])  # ! integer-overflow
flags = jnp.array([5, 6]) >> 1
print(jnp.where(flags > 0, seconds, 0))
