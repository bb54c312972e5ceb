import jax.numpy as jnp
from jax import Array

TIME_STEP = 0.1
FRICTION = 0.5
EFFORT_PRICE = 0.01


def control(gains: Array, state: Array, target: Array) -> Array:
    position, velocity = state
    return gains[0] * (target - position) - gains[1] * velocity


def advance(state: Array, force: Array) -> Array:
    position, velocity = state
    velocity = velocity + TIME_STEP * (force - FRICTION * velocity)
    return jnp.array([position + TIME_STEP * velocity, velocity])


def step(gains: Array, state: Array, target: Array) -> tuple[Array, Array]:
    """Return the next state, and what the step cost."""
    force = control(gains, state, target)
    state = advance(state, force)
    return state, (state[0] - target) ** 2 + EFFORT_PRICE * force**2


def rollout_cost(gains: Array, targets: Array, horizon: Array) -> Array:
    """Return the mean cost of following the first `horizon` targets."""
    state, total = jnp.zeros(2), jnp.zeros(())
    for t in range(horizon):
        state, cost = step(gains, state, targets[t])
        total = total + cost
    return total / horizon


if __name__ == "__main__":
    from jax import jit

    example = jnp.array([4.0, 1.0]), jnp.array([1.0, 1.0, 0.5, 0.0]), jnp.array(3)
    print("eagerly:", rollout_cost(*example))
    print("under jit:", jit(rollout_cost)(*example))
