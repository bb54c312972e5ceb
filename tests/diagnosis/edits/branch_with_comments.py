# ! gets: jnp.where(x > 1, x - 0.5, jnp.where(x < -1, -x - 0.5, 0.5 * x**2))
import jax
import jax.numpy as jnp


@jax.jit
def hübner(x):  # é takes two bytes
    if x > 1:  # the right arm
        # a straight line
        return x - 0.5
    elif x < -1:
        return -x - 0.5
    return 0.5 * x**2  # the bowl


assert [float(hübner(x)) for x in (3.0, -2.0, 1.0)] == [2.5, 1.5, 0.5]
