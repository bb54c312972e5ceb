# A forward scan over reversed inputs.

import jax.numpy as jnp
from jax import Array, lax

DISCOUNT = 0.9
TRACE_DECAY = 0.8


def one_step_surprises(rewards: Array, values: Array, carries_on: Array) -> Array:
    return rewards + DISCOUNT * values[1:] * carries_on - values[:-1]


def fading_sums(surprises: Array, carries_on: Array) -> Array:

    def step(following: Array, inputs: tuple[Array, Array]) -> tuple[Array, Array]:
        surprise, goes_on = inputs
        following = surprise + DISCOUNT * TRACE_DECAY * goes_on * following
        return following, following

    sums = lax.scan(step, 0.0, (surprises[::-1], carries_on[::-1]))[1][::-1]
    return sums


def policy_targets(rewards: Array, values: Array, done: Array) -> tuple[Array, Array]:
    carries_on = jnp.where(done, 0.0, 1.0)
    surprises = one_step_surprises(rewards, values, carries_on)
    advantages = fading_sums(surprises, carries_on)
    returns = advantages + values[:-1]
    return advantages, returns
