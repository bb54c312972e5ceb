import jax
import jax.numpy as jnp

ramp = jax.jit(lambda n: jnp.arange(n))
for length in range(1, 20):
    ramp(length)
