import jax
import jax.numpy as jnp


def step(x, dt):
    return x + dt


many = jax.vmap(step)  # ! no-batch-axis: in_axes=(0, None)  # ! cure: many = jax.vmap(step, in_axes=(0, None))
many(jnp.ones(3), 0.1)
