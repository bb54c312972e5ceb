import jax
import jax.numpy as jnp

mean = jax.jit(jnp.mean)
xs = jnp.arange(12.0)
for n in range(1, 12):
    mean(xs[:n])  # ! changing-shapes: `a` changes shape, from (1,) to (2,)  # ! cure: mean(xs, where=jnp.arange(12) < n)
