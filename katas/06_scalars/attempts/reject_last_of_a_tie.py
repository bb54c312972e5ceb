# Takes the last of a tie.
# Fails: values

import jax.numpy as jnp


def td_target(reward, online_q, target_q):
    return reward + 0.9 * target_q[jnp.argsort(online_q)[-1]]
