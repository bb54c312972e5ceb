import jax
import jax.numpy as jnp


def choose(keep, values):
    return jnp.where(keep, values, 0.0)


key = jax.random.key(0)
keep = jax.random.bernoulli(key, 0.5, (4,))
values = jax.random.uniform(key, (4,))  # ! repeated-key
print(choose(keep, values))
