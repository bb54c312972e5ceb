# One conversion is left.
# Fails: jit

import jax.numpy as jnp


def td_target(reward, online_q, target_q):
    return reward + 0.9 * float(target_q[jnp.argmax(online_q)])
