# `int` of a shape is fine.

import jax
import jax.numpy as jnp


def td_target(reward, online_q, target_q):
    chosen = jax.nn.one_hot(jnp.argmax(online_q), int(online_q.shape[0]))
    return reward + 0.9 * chosen @ target_q
