import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_compilation_cache", False)
table = np.arange(15_000_000, dtype=np.float32).reshape(-1, 100)


@jax.jit
def look_up(row):
    return jnp.asarray(table)[row].sum()  # ! large-constant: 60 MB


look_up(3).block_until_ready()

# The advice, followed:
# - def look_up(row)
# + def look_up(row, table)
# - look_up(3)
# + look_up(3, table)
