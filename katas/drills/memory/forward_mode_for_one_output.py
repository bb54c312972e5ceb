"""`jacfwd` runs a pass for each of the 6,000 inputs at once, in arrays of 144 MB. `jacrev` needs
one for each output, and there are two.
"""

import jax
import jax.numpy as jnp


def summary(rates):
    return jnp.tanh(jnp.cumsum(rates))[-2:]


print(jax.jit(jax.jacfwd(summary))(jnp.zeros(6000)).shape)
