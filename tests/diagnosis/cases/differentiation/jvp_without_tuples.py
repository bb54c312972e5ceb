import jax
import jax.numpy as jnp

x, v = jnp.ones(2), jnp.ones(2)
y, slope = jax.jvp(jnp.sin, x, v)  # ! jvp-arguments: `(x,), (v,)`  # ! cure: y, slope = jax.jvp(jnp.sin, (x,), (v,))
