"""The number of PRNG keys does not match the batch size that vmap maps over."""

import jax
import jax.numpy as jnp


def shoot(key, aim):
    landing = aim + 0.1 * jax.random.normal(key, aim.shape)
    return jnp.linalg.norm(landing)


aims = jnp.zeros((6, 2))
keys = jax.random.split(jax.random.key(5), aims.shape[1])  # origin
volley = jax.vmap(shoot)
print(volley(keys, aims))  # fails
