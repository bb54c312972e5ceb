import jax
import jax.numpy as jnp


def discounted_return(rewards: jax.Array, n_steps: jax.Array, discount: jax.Array) -> jax.Array:
    """Return the discounted sum of the first n_steps rewards in the buffer."""

    def add_step(t: jax.Array, total: jax.Array) -> jax.Array:
        return total + discount**t * rewards[t]

    return jax.lax.fori_loop(0, n_steps, add_step, jnp.zeros(()))
