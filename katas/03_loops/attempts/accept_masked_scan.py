# `lax.scan` over the whole buffer.

import jax


def discounted_return(rewards, n_steps, discount):
    def step(state, reward):
        t, weight, total = state
        return (t + 1, weight * discount, total + (t < n_steps) * weight * reward), None

    return jax.lax.scan(step, (0, 1.0, 0.0), rewards)[0][2]
