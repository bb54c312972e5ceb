# `astype(int)` converts inside the graph.

import jax.numpy as jnp


def td_target(reward, online_q, target_q):
    return reward + 0.9 * jnp.take(target_q, online_q.argmax().astype(int))
