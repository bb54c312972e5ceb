import jax
import jax.numpy as jnp
import optax

tx = optax.adam(0.1)


@jax.jit
def step(w):
    moments = tx.init(w)  # ! state-made-anew: anew for every step
    updates, moments = tx.update(2 * w, moments)
    return optax.apply_updates(w, updates)


w = jnp.ones(3)
for _ in range(3):
    w = step(w)  # ! origin
