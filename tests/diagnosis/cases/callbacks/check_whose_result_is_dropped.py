import equinox as eqx
import jax
import jax.numpy as jnp


@jax.jit
def side(area):
    eqx.error_if(area, area < 0, "negative area")  # ! callback-never-runs: This check never runs  # ! cure: area = eqx.error_if(area, area < 0, "negative area")
    return jnp.sqrt(area)


print(side(4.0))
