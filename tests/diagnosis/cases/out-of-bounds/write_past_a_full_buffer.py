import jax
import jax.numpy as jnp


@jax.jit
def push(buffer, count, x):
    return buffer.at[count].set(x), count + 1  # ! index-past-the-end: dropped


buffer, count = jnp.zeros(3), jnp.array(0)
for x in range(5):
    buffer, count = push(buffer, count, 1.0)
