import jax.numpy as jnp
from jax import Array

# The fading of later surprises is the product of these two.
DISCOUNT = 0.9
TRACE_DECAY = 0.8


def one_step_surprises(rewards: Array, values: Array, carries_on: Array) -> Array:
    """Return how much better each step went than the critic expected."""
    return rewards + DISCOUNT * values[1:] * carries_on - values[:-1]


def fading_sums(surprises: Array, carries_on: Array) -> Array:
    """Add to each surprise a fading share of the later ones in its episode."""
    sums = jnp.zeros(len(surprises))
    following = 0.0
    for t in reversed(range(len(surprises))):
        following = surprises[t] + DISCOUNT * TRACE_DECAY * carries_on[t] * following
        sums[t] = following
    return sums


def policy_targets(rewards: Array, values: Array, done: Array) -> tuple[Array, Array]:
    """Return the advantages for the actor, and the returns for the critic."""
    carries_on = jnp.where(done, 0.0, 1.0)
    surprises = one_step_surprises(rewards, values, carries_on)
    advantages = fading_sums(surprises, carries_on)
    returns = advantages + values[:-1]
    return advantages, returns


if __name__ == "__main__":
    from jax import jit

    example = (
        jnp.array([1.0, 0.0, 2.0]),
        jnp.array([0.5, 0.4, 0.9, 0.1]),
        jnp.array([False, True, False]),
    )
    print("eagerly:", policy_targets(*example))
    print("under jit:", jit(policy_targets)(*example))
