# `lax.top_k` also takes the first of a tie.

import jax


def td_target(reward, online_q, target_q):
    _, (action,) = jax.lax.top_k(online_q, 1)
    return reward + 0.9 * target_q[action]
