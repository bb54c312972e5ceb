import jax.numpy as jnp

row = jnp.ones(3)
jnp.add(row, row, out=row)  # ! in-place-call: Drop `out=`
