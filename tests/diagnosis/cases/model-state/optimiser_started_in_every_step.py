import jax
import jax.numpy as jnp
import optax

tx = optax.adam(0.1)


@jax.jit
def step(w):  # ! cure: def step(w, moments):
    moments = tx.init(w)  # ! state-made-anew: anew for every step  # ! cure: pass
    updates, moments = tx.update(2 * w, moments)
    return optax.apply_updates(w, updates)  # ! cure: return optax.apply_updates(w, updates), moments


w = jnp.ones(3)  # ! cure: w = jnp.ones(3); moments = tx.init(w)
for _ in range(3):
    w = step(w)  # ! origin  # ! cure: w, moments = step(w, moments)
