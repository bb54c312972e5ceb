"""You can see that the window always has 2 elements, but JAX sees two traced bounds.
`lax.dynamic_slice` takes the length apart.
"""

import jax
import jax.numpy as jnp


@jax.jit
def window(signal, start):
    end = start + 2
    return signal[start:end]


print(window(jnp.arange(5.0), 1))
