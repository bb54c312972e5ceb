import jax
import jax.numpy as jnp
import optax

tx = optax.adam(0.1)


@jax.jit
def step(w, moments):
    updates, moments = tx.update(2 * w, moments)  # ! origin
    return optax.apply_updates(w, updates)  # ! state-dropped: Return `moments` too


w = jnp.ones(3)
moments = tx.init(w)
for _ in range(3):
    w = step(w, moments)  # ! origin
