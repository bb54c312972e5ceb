import jax
import jax.numpy as jnp


@jax.jit
def reward(done):
    return 1.0 * (not done)  # ! branching: `~`


reward(jnp.array(True))
