import jax
import jax.numpy as jnp


@jax.jit
def loss(x):
    return float(x.sum())  # ! python-number: Leave it as a JAX array  # ! cure: return x.sum()


loss(jnp.ones(2))
