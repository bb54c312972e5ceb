"""A negative number has no real power of one third, so the result is NaN. `jnp.cbrt` gives -2."""

import jax


@jax.jit
def cube_root(volume):
    return volume ** (1 / 3)


print(cube_root(-8.0))
