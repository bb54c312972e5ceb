import jax
import jax.numpy as jnp


def entropy(p):
    return -jnp.sum(p * jnp.log(p))  # ! nan-from-finite: log(0) gives -inf  # ! cure: return -jnp.sum(jax.scipy.special.xlogy(p, p))


print(jnp.isnan(jax.vmap(entropy)(jnp.eye(2))).any())
