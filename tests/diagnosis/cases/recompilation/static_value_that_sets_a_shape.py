import jax
import jax.numpy as jnp

ramp = jax.jit(lambda slope, count: slope * jnp.arange(count).sum(), static_argnums=1)
for count in range(1, 8):
    ramp(2.0, count)  # ! changing-static-value: cannot simply be traced
