import jax
import jax.numpy as jnp


@jax.jit
def total(readings, valid):
    return jnp.sum(readings * valid)  # ! nan-from-finite: NaN times 0 is NaN  # ! cure: return jnp.sum(jnp.where(valid, readings, 0))


readings = jnp.array([1.0, jnp.nan, 2.0])
print(total(readings, jnp.array([1.0, 0.0, 1.0])))
