import jax.numpy as jnp

scores = jnp.array([0.2, 0.9])
labels = (scores > 0.5).long()  # ! torch-cast: `(scores > 0.5).astype(jnp.int32)`  # ! cure: labels = (scores > 0.5).astype(jnp.int32)
