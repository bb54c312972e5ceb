import jax
import jax.numpy as jnp

jax.config.update("jax_debug_nans", True)
def f(x):
    return jnp.linalg.norm(x)  # ! caught-derivative  # ! cure: return jnp.sqrt(jnp.sum(x**2) + 1e-12)
jax.grad(f)(jnp.zeros(2))
