# Asks for the value at trace time, where there is none.
# Fails: jit

import jax
import jax.numpy as jnp


def strut_force(compression, velocity):
    with jax.ensure_compile_time_eval():
        rising = bool(velocity > 0)
    return 900 * compression + (60 * jnp.tanh(2 * velocity) if rising else 200 * velocity)
