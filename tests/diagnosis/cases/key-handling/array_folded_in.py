import jax
import jax.numpy as jnp

key, workers = jax.random.key(0), jnp.arange(4)
keys = jax.random.fold_in(key, workers)  # ! array-folded-in: (None, 0)  # ! cure: keys = jax.vmap(jax.random.fold_in, (None, 0))(key, workers)
