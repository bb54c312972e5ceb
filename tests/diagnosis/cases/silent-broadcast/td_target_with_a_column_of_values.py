import jax
import jax.numpy as jnp


def td_loss(w, states, rewards):
    values = states @ w
    targets = rewards + 0.9 * values  # ! column-meets-vector
    return jnp.mean(targets**2)


jax.jit(td_loss)(jnp.ones((2, 1)), jnp.ones((5, 2)), jnp.ones(5))
