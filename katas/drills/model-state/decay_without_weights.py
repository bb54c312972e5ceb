"""Weight decay needs the weights. Give them to `update` as its third argument."""

import jax.numpy as jnp
import optax

params, grads = jnp.ones(2), jnp.ones(2)
optimiser = optax.adamw(0.1)
state = optimiser.init(params)
updates, state = optimiser.update(grads, state)
print(optax.apply_updates(params, updates))
