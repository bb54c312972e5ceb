import jax
import jax.numpy as jnp

sizes = []


@jax.jit
def f(x):
    sizes.append(len(x))  # ! changed-state
    return x


f(jnp.ones(2)), f(jnp.ones(2))
