import jax
import jax.numpy as jnp

score = jax.jit(lambda weights, row: jnp.tanh(weights @ row))
rows, weights = jnp.ones((4000, 8)), jnp.ones(8)
scores = [score(weights, rows[i]) for i in range(len(rows))]  # ! single-operations: `jax.vmap(

# The advice, followed:
# - [score(weights, rows[i]) for i in range(len(rows))]
# + jax.vmap(score, (None, 0))(weights, rows)
