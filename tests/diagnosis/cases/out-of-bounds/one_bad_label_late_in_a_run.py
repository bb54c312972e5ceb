import jax
import jax.numpy as jnp


@jax.jit
def score(table, label):
    return 2 * table[label + 1]  # ! index-past-the-end: index 3 on an axis of size 3


table = jnp.ones(3)
for step in range(40):
    score(table, 2 if step == 37 else 0)
