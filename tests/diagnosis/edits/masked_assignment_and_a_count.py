# ! gets: x = jnp.where(x < 0, 0, x)
import jax
import jax.numpy as jnp


@jax.jit
def share(x):
    x[x < 0] = 0
    n = int((x > 0).sum())
    return x / n if n > 0 else x


assert share(jnp.array([-1.0, 2.0, 4.0])).tolist() == [0, 1, 2]
