import jax
import jax.numpy as jnp

x = jnp.ones(3)
rate = 0.1


@jax.jit
def update(x, rate):
    return x - rate * x


for epoch in range(4):
    rate *= 0.5
    x = update(x, rate)
