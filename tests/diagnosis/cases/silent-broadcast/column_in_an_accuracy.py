import jax.numpy as jnp

logits = jnp.ones((6, 2)) @ jnp.ones((2, 1))
print(jnp.mean((logits > 0) == jnp.ones(6)))  # ! column-meets-vector
