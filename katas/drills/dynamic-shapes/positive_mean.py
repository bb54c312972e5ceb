"""How many elements the mask keeps depends on the values, so the result has no shape yet. Use
`gains.mean(where=kept)`.
"""

import jax
import jax.numpy as jnp


@jax.jit
def mean_gain(gains):
    kept = gains > 0
    return gains[kept].mean()


print(mean_gain(jnp.array([2.0, -1.0, 4.0])))
