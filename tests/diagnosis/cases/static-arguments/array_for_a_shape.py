import functools

import jax
import jax.numpy as jnp


@functools.partial(jax.jit, static_argnums=1)
def chunks(x, count):
    return x.reshape(count, -1).sum(axis=1)  # ! origin


x = jnp.arange(12.0)
count = jnp.array(x.size) // 4  # ! unhashable-static: must stay static  # ! cure: count = x.size // 4
print(chunks(x, count))
