import jax.numpy as jnp
import optax

tx, params = optax.adam(0.1), {"w": jnp.ones(3)}
opt_state = tx.init(params)
opt_state, updates = tx.update(params, opt_state)  # ! state-as-updates: updates first  # ! cure: updates, opt_state = tx.update(params, opt_state)
params = optax.apply_updates(params, updates)  # ! origin
