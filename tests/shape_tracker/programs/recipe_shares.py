"""A row sum without keepdims leaves (n,), which fails to broadcast against (n, m) two lines
later.
"""

import jax.numpy as jnp

grams = jnp.array(
    [
        [500.0, 320.0, 10.0],
        [250.0, 100.0, 4.0],
        [400.0, 300.0, 8.0],
        [300.0, 180.0, 6.0],
    ]
)
batch_weight = grams.sum(axis=1)  # origin
batch_weight = jnp.maximum(batch_weight, 1.0)
shares = grams / batch_weight  # fails
print(shares)
