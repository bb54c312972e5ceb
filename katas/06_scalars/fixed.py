import jax
import jax.numpy as jnp

DISCOUNT = 0.9


def td_target(reward: jax.Array, online_q: jax.Array, target_q: jax.Array) -> jax.Array:
    """Return the reward plus the discounted worth of the action that online_q prefers."""
    action = jnp.argmax(online_q)
    worth = target_q[action]
    return reward + DISCOUNT * worth
