import jax
import jax.numpy as jnp

PLANCK, MASS = 6.626e-34, 9.109e-31


@jax.jit
def levels(numbers):
    return numbers**2 * PLANCK**2 / (8 * MASS * 1e-18) / 1.602e-19  # ! cut-to-32-bits: becomes 0  # ! cure: return numbers**2 * (PLANCK**2 / (8 * MASS * 1e-18) / 1.602e-19)


print(levels(jnp.arange(1.0, 4.0)))
