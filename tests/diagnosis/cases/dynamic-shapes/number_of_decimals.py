import jax
import jax.numpy as jnp


@jax.jit  # ! cure: @jax.jit(static_argnames="places")
def rounded(prices, places):
    return jnp.round(prices, places)  # ! traced-size: the `decimals` of `jnp.round`


rounded(jnp.ones(3), 2)
