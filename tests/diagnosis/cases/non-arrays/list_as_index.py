import jax.numpy as jnp

picks = [0, 2]
marks = jnp.zeros(3).at[picks].set(1.0)  # ! list-as-index: jnp.asarray(picks)  # ! cure: marks = jnp.zeros(3).at[jnp.asarray(picks)].set(1.0)
