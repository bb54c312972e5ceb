import jax
import jax.numpy as jnp
import numpy as np

rewards = []
for t in range(16):
    rewards.append(np.array([0.1 * t, 1.0]))
rewards = np.array(rewards).T  # origin
values = jnp.zeros((16, 2))


@jax.jit
def advantage(rewards, values, discount=0.9):
    return rewards + discount * values  # fails


advantage(rewards=rewards, values=values)
