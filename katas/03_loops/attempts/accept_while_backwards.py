# `lax.while_loop`, from the last step to the first.

import jax


def discounted_return(rewards, n_steps, discount):
    def step(state):
        t, value = state
        return t - 1, rewards[t - 1] + discount * value

    return jax.lax.while_loop(lambda state: state[0] > 0, step, (n_steps, 0.0))[1]
