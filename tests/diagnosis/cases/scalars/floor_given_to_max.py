import jax.numpy as jnp

signal = jnp.array([-1.0, 2.0])
rectified = jnp.max(signal, 0.0)  # ! array-as-option: `jnp.maximum(signal, 0.0)`  # ! cure: rectified = jnp.maximum(signal, 0.0)
