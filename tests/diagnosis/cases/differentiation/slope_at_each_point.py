import jax
import jax.numpy as jnp


def bump(x):
    return x * x


slope = jax.grad(bump)  # ! gradient-of-array: jax.vmap  # ! cure: slope = jax.vmap(jax.grad(bump))
points = jnp.ones(3)
slope(points)
