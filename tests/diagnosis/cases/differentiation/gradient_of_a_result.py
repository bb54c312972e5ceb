import jax
import jax.numpy as jnp


def loss(w):
    return jnp.sum(w**2)


w = jnp.ones(3)
print(jax.value_and_grad(loss(w)))  # ! gradient-of-value: takes a function  # ! cure: print(jax.value_and_grad(loss)(w))
