"""Every leaf of an argument must be an array or a number, also one that is never used. Leave the
string out.
"""

import jax
import jax.numpy as jnp


@jax.jit
def total(batch):
    return batch["weights"].sum()


print(total({"weights": jnp.ones(2), "depot": "north"}))
