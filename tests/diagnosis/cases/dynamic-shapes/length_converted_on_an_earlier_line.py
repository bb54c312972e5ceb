import jax
import jax.numpy as jnp


@jax.jit
def head(x, share):
    kept = int(share * len(x))  # ! traced-slice: `x[:kept]`  # ! cure: kept = share * len(x)
    return x[:kept].sum()  # ! cure: return jnp.where(jnp.arange(len(x)) < kept, x, 0).sum()


head(jnp.ones(6), 0.5)
