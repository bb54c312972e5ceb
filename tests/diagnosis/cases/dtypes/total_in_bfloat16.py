import jax
import jax.numpy as jnp


def add(total, weight):
    return total + weight, None  # ! precision-lost: too small for bfloat16


print(jax.lax.scan(add, jnp.bfloat16(0), jnp.ones(400, jnp.bfloat16))[0])
