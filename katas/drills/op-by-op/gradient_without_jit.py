"""`grad` compiles nothing. On every step it runs the function again, one operation at a time, and
then the way back. Put the step under `jax.jit`.
"""

import jax
import jax.numpy as jnp

angles = jnp.ones(3)
for _ in range(500):
    angles -= 0.1 * jax.grad(lambda a: jnp.sin(a * a).sum())(angles)
print(angles)
