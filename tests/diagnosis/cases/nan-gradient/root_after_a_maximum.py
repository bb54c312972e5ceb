import jax
import jax.numpy as jnp


def outflow(level):
    head = jnp.maximum(level, 0)
    return jnp.sqrt(head).sum()  # ! bad-derivative: `jnp.sqrt(head)`


print(jax.grad(outflow)(jnp.array([-1.0, 2.0])))
