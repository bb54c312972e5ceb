import jax
import jax.numpy as jnp

for rate in range(12):
    jax.lax.scan(lambda c, x: (c + rate * x, None), 0.0, jnp.ones(3))  # ! new-loop-body  # ! cure: sum(rate * x for x in jnp.ones(3))
