# The recurrence is a linear system.

import jax
import jax.numpy as jnp
from jax import Array

DISCOUNT = 0.9
TRACE_DECAY = 0.8


def one_step_surprises(rewards: Array, values: Array, carries_on: Array) -> Array:
    return rewards + DISCOUNT * values[1:] * carries_on - values[:-1]


def fading_sums(surprises: Array, carries_on: Array) -> Array:

    links = jnp.diag(DISCOUNT * TRACE_DECAY * carries_on[:-1], k=1)
    sums = jax.scipy.linalg.solve_triangular(jnp.eye(len(surprises)) - links, surprises)
    return sums


def policy_targets(rewards: Array, values: Array, done: Array) -> tuple[Array, Array]:
    carries_on = jnp.where(done, 0.0, 1.0)
    surprises = one_step_surprises(rewards, values, carries_on)
    advantages = fading_sums(surprises, carries_on)
    returns = advantages + values[:-1]
    return advantages, returns
