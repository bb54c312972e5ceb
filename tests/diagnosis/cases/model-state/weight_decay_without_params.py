import jax.numpy as jnp
import optax

tx, params = optax.adamw(0.1), jnp.ones(3)
state = tx.init(params)
tx.update(2 * params, state)  # ! optimiser-arguments: Pass them third  # ! cure: tx.update(2 * params, state, params)
