import jax
import jax.numpy as jnp

SPRING_RATE = 900.0
VALVE_FORCE = 60.0
VALVE_SPEED = 0.5
REBOUND_DAMPING = 200.0


def strut_force(compression: jax.Array, velocity: jax.Array) -> jax.Array:
    """Return the force with which one strut pushes back."""
    if velocity > 0:
        damping = VALVE_FORCE * jnp.tanh(velocity / VALVE_SPEED)
    else:
        damping = REBOUND_DAMPING * velocity
    return SPRING_RATE * compression + damping


if __name__ == "__main__":
    example = jnp.array(0.05), jnp.array(0.3)
    print("eagerly:", strut_force(*example))
    print("under jit:", jax.jit(strut_force)(*example))
