import jax
import jax.numpy as jnp

STIFFNESS = 12.0
DAMPING = 1.5
MAX_TORQUE = 20.0

cost_log: list[jax.Array] = []


def pd_control(angles: jax.Array, velocities: jax.Array, target: jax.Array) -> tuple:
    """Return the tuple (joint torques, tracking cost) for one control step."""
    error = target - angles
    demand = STIFFNESS * error - DAMPING * velocities
    torques = MAX_TORQUE * jnp.tanh(demand / MAX_TORQUE)
    cost = jnp.sum(error**2)
    cost_log.append(cost)
    return torques


if __name__ == "__main__":
    example = jnp.array([0.0, 0.5]), jnp.array([0.1, -0.2]), jnp.array([1.0, 1.0])
    print("eagerly:", pd_control(*example))
    print("under jit:", jax.jit(pd_control)(*example))
