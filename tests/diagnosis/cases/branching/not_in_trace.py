import jax
import jax.numpy as jnp


@jax.jit
def reward(done):
    return 1.0 * (not done)  # ! hidden-branch: `~`


reward(jnp.array(True))
