# ! gets: jax.vmap(summarise)(recordings)
import jax
import jax.numpy as jnp


def summarise(series):
    return jax.lax.scan(lambda memory, x: (memory + jnp.ones((6, 3)) @ x, None), jnp.zeros(6), series)[0]


recordings = jnp.ones((4, 10, 3))
assert summarise(recordings).shape == (4, 6)
