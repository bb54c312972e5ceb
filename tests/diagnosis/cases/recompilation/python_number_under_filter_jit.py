import equinox as eqx
import jax.numpy as jnp


@eqx.filter_jit
def cool(heat, is_night, loss):
    return heat - loss * (2 if is_night else 1)


heat = jnp.ones(2)
for hour in range(7):
    heat = cool(heat, hour % 2 == 0, loss=0.01 * hour)  # ! changing-static-value: `loss`, a Python float that `filter_jit` holds static  # ! cure: heat = cool(heat, hour % 2 == 0, loss=jnp.asarray(0.01 * hour))
