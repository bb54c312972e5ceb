import jax
import jax.numpy as jnp


def longer(path):
    path.append(1.0)  # ! in-place-method: jnp.append


jax.jit(longer)(jnp.ones(3))
