# Counts every action of a tie.
# Fails: invariants

import jax.numpy as jnp


def td_target(reward, online_q, target_q):
    return reward + 0.9 * jnp.sum(jnp.where(online_q == online_q.max(), target_q, 0.0))
