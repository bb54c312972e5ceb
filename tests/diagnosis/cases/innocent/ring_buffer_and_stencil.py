import jax
import jax.numpy as jnp


@jax.jit
def push(buffer, head, x):
    return buffer.at[head % len(buffer)].set(x), head + 1  # ! not: discarded-update


buffer, head = jnp.zeros(3), 0
for x in range(7):
    buffer, head = push(buffer, head, x)


@jax.jit
def smooth(u):
    i = jnp.arange(len(u))
    return u[i - 1] + u[jnp.minimum(i + 1, len(u) - 1)] + u[jnp.searchsorted(u, u[0])]


smooth(jnp.arange(5.0))
