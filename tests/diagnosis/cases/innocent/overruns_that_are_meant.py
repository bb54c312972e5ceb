import jax
import jax.numpy as jnp
from jax import lax


@jax.jit
def f(x):
    i = jnp.arange(4)
    following = x[i + 1]
    steps = jnp.where(i < 3, following - x, 0.0)
    (hits,) = jnp.nonzero(x > 2, size=4, fill_value=4)
    clipped = jnp.take(x, i + 2, mode="clip") + x.at[i + 1].set(0.0, mode="drop")
    guarded = jax.vmap(lambda j: lax.cond(j < 4, lambda: x[j], lambda: 0.0))(i + 1)
    return steps + x.at[hits].set(0.0) + clipped + guarded + x[-1] + x[2:99].sum()


f(jnp.arange(4.0))
