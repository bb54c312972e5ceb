# ! gets: jnp.ones((3, 2))
# ! gets: table[jnp.array([0, 2])]
# ! gets: rows[at.astype(int)]
import jax.numpy as jnp

table = jnp.ones(3, 2).cumsum(0)
rows = table[[0, 2]]
at = jnp.floor(1.5)
assert rows[at].tolist() == [3, 3]
