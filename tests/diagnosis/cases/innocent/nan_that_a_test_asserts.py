import jax.numpy as jnp

assert jnp.isnan(jnp.sqrt(jnp.float32(-1)))  # ! not: nan-from-finite
assert not jnp.isfinite(jnp.log(-jnp.ones(2))).any()
