"""Plain `grad` carries real values, so `.item()` works. But the number is then a constant: the
gradient is 1 and not 7.
"""

import jax
import jax.numpy as jnp


def cost(w):
    penalty = (w**2).item()
    return w + penalty


print(jax.grad(cost)(jnp.array(3.0)))
