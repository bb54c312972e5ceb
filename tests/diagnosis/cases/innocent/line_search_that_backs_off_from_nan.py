import jax.numpy as jnp

step = 4.0
for _ in range(4):
    value = jnp.log(1.5 - step)
    if jnp.isnan(value):
        step /= 2
print(value)
