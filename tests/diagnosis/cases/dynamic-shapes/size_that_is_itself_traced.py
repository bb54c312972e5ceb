import jax
import jax.numpy as jnp

hits = jax.jit(lambda x: jnp.nonzero(x, size=x.sum()))  # ! traced-size: as a Python number
hits(jnp.arange(3))
