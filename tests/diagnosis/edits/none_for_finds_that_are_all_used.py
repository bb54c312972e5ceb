import jax
import jax.numpy as jnp

print(jax.jit(lambda x: x[jnp.nonzero(x > 1)[0]].max())(jnp.arange(4.0)))
