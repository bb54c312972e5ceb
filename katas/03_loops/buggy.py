import jax
import jax.numpy as jnp


def discounted_return(rewards: jax.Array, n_steps: jax.Array, discount: jax.Array) -> jax.Array:
    """Return the discounted sum of the first n_steps rewards in the buffer."""
    total = jnp.zeros(())
    for t in range(n_steps):
        total = total + discount**t * rewards[t]
    return total


if __name__ == "__main__":
    example = jnp.array([1.0, 2.0, 3.0, 4.0]), jnp.array(3), jnp.array(0.9)
    print("eagerly:", discounted_return(*example))
    print("under jit:", jax.jit(discounted_return)(*example))
