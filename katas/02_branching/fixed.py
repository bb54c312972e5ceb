import jax
import jax.numpy as jnp

SPRING_RATE = 900.0
VALVE_FORCE = 60.0
VALVE_SPEED = 0.5
REBOUND_DAMPING = 200.0


def strut_force(compression: jax.Array, velocity: jax.Array) -> jax.Array:
    """Return the force with which one strut pushes back."""
    bump = VALVE_FORCE * jnp.tanh(velocity / VALVE_SPEED)
    rebound = REBOUND_DAMPING * velocity
    damping = jnp.where(velocity > 0, bump, rebound)
    return SPRING_RATE * compression + damping


if __name__ == "__main__":
    example = jnp.array(0.05), jnp.array(0.3)
    print("eagerly:", strut_force(*example))
    print("under jit:", jax.jit(strut_force)(*example))
