import jax
import jax.numpy as jnp

DISCOUNT = 0.9


def td_target(reward: jax.Array, online_q: jax.Array, target_q: jax.Array) -> jax.Array:
    """Return the reward plus the discounted worth of the action that online_q prefers."""
    action = jnp.argmax(online_q)
    worth = target_q[action]
    return reward + DISCOUNT * worth


if __name__ == "__main__":
    example = jnp.array(1.0), jnp.array([0.2, 0.7, 0.1]), jnp.array([3.0, 2.0, 5.0])
    print("eagerly:", td_target(*example))
    print("under jit:", jax.jit(td_target)(*example))
