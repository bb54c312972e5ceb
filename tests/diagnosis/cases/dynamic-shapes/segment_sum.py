import jax
import jax.numpy as jnp

jax.jit(lambda x, ids: jax.ops.segment_sum(x, ids))(jnp.ones(2), jnp.arange(2))  # ! data-dependent-count
