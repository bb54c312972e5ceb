"""Plain Adam looks only at the gradients, so `update` can do without the weights."""

import jax.numpy as jnp
import optax

params, grads = jnp.ones(2), jnp.ones(2)
optimiser = optax.adam(0.1)
state = optimiser.init(params)
updates, state = optimiser.update(grads, state)
print(optax.apply_updates(params, updates))
