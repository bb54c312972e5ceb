import jax
import jax.numpy as jnp

jax.config.update("jax_debug_nans", True)


@jax.jit
def deviation(variance):
    return jnp.sqrt(variance)  # ! caught-nan: `variance` runs from -0.5 to 2  # ! cure: return jnp.sqrt(jnp.maximum(variance, 0))


deviation(jnp.array([2.0, -0.5]))
