"""`apply_updates` returns new parameters, and nothing keeps them. The old ones are printed."""

import jax.numpy as jnp
import optax

params, optimiser = jnp.ones(2), optax.sgd(0.1)
state = optimiser.init(params)
for _ in range(3):
    updates, state = optimiser.update(2 * params, state)
    optax.apply_updates(params, updates)
print(params)
