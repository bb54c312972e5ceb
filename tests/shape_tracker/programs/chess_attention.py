"""One operand is transposed to heads-first while the einsum subscripts still assume the old
layout.
"""

import jax
import jax.numpy as jnp

HEADS = 2


@jax.jit
def attend(squares):
    count, width = squares.shape
    asks = squares.reshape(count, HEADS, width // HEADS)
    offers = asks.transpose(1, 0, 2)  # origin
    asks = asks / jnp.sqrt(width // HEADS)
    fit = jnp.einsum("qhd,khd->hqk", asks, offers)  # fails
    return jax.nn.softmax(fit, axis=-1)


print(attend(jnp.ones((64, 12))).shape)
