"""The total is right, but each index, product and sum is sent to the device on its own.
`prices @ amounts` is one operation.
"""

import jax.numpy as jnp

prices, amounts = jnp.ones(4000), jnp.ones(4000)
total = 0.0
for i in range(4000):
    total += prices[i] * amounts[i]
print(total)
