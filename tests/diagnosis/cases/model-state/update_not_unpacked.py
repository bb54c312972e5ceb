import jax.numpy as jnp
import optax

tx, params = optax.sgd(0.1), {"w": jnp.ones(3)}
state = tx.init(params)
updates = tx.update(params, state)  # ! pair-not-unpacked: updates, opt_state  # ! cure: updates, state = tx.update(params, state)
params = optax.apply_updates(params, updates)  # ! origin
