import jax
import jax.numpy as jnp


@jax.jit
def chorus(wave, gain):
    louder = gain.item() * wave  # ! python-number: Leave it as a JAX array  # ! cure: louder = gain * wave
    return jnp.tile(louder, 2).reshape(2, -1)


chorus(jnp.ones(3), 2.0)
