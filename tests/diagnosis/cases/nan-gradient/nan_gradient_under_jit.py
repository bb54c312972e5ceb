import jax
import jax.numpy as jnp


def potential(r):
    root = jnp.sqrt(r)  # ! bad-derivative
    return jnp.where(r > 0, root, 0.0).sum()


jax.jit(jax.grad(potential))(jnp.array([-1.0, 4.0]))
