"""(3, 1) minus (3,) is (3, 3): every prediction is compared with every target. The fit is perfect,
and the loss is not 0.
"""

import jax
import jax.numpy as jnp


@jax.jit
def loss(w, x, y):
    predictions = x @ w
    return jnp.mean((predictions - y) ** 2)


print(loss(jnp.array([[0.0], [1.0], [2.0]]), jnp.eye(3), jnp.arange(3.0)))
