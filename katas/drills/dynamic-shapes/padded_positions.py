"""`size=` fixes the shape whatever the values are. The places that are left over get
`fill_value`.
"""

import jax
import jax.numpy as jnp


@jax.jit
def peaks(heights):
    return jnp.nonzero(heights > 1, size=3, fill_value=-1)[0]


print(peaks(jnp.array([0, 5, 0, 7])))
