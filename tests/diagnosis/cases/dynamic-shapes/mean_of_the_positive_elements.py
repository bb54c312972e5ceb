import jax
import jax.numpy as jnp


@jax.jit
def gain(x):
    return x[x > 0].mean()  # ! boolean-mask: `where=`  # ! cure: return x.mean(where=x > 0)


gain(jnp.ones(3))
