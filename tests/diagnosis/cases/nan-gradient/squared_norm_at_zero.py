import jax
import jax.numpy as jnp


def cost(v):
    return jnp.linalg.norm(v) ** 2  # ! bad-derivative: is zero  # ! cure: return jnp.sum(v**2)


print(jax.grad(cost)(jnp.zeros(2)))
