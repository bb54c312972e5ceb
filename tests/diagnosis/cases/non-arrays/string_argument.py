import jax
import jax.numpy as jnp


@jax.jit  # ! non-array-argument: static_argnames="mode"  # ! cure: @jax.jit(static_argnames="mode")
def act(x, mode):
    return jnp.tanh(x) if mode == "tanh" else x


act(jnp.ones(2), "tanh")  # ! origin
