import jax
from jax import lax


def nothing(x):
    return 0  # ! branch-dtype: int32 from the false branch  # ! cure: return jax.numpy.asarray(0, jax.numpy.float32)


@jax.jit
def penalty(x):
    return lax.cond(x > 1, lambda x: x**2, nothing, x)  # ! origin


penalty(2.0)
