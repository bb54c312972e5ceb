import jax
import jax.numpy as jnp


def discounted_return(rewards: jax.Array, n_steps: jax.Array, discount: jax.Array) -> jax.Array:
    """Return the discounted sum of the first n_steps rewards in the buffer."""
    total = jnp.zeros(())
    for t in range(n_steps):
        total = total + discount**t * rewards[t]
    return total
