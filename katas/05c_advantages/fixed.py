import jax.numpy as jnp
from jax import Array, lax

# The fading of later surprises is the product of these two.
DISCOUNT = 0.9
TRACE_DECAY = 0.8


def one_step_surprises(rewards: Array, values: Array, carries_on: Array) -> Array:
    """Return how much better each step went than the critic expected."""
    return rewards + DISCOUNT * values[1:] * carries_on - values[:-1]


def fading_sums(surprises: Array, carries_on: Array) -> Array:
    """Add to each surprise a fading share of the later ones in its episode."""

    def step(following: Array, inputs: tuple[Array, Array]) -> tuple[Array, Array]:
        surprise, goes_on = inputs
        following = surprise + DISCOUNT * TRACE_DECAY * goes_on * following
        return following, following

    _, sums = lax.scan(step, 0.0, (surprises, carries_on), reverse=True)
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
