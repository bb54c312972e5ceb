import jax
import jax.numpy as jnp


def curve(shape):
    return jnp.tanh(jnp.vander(jnp.linspace(0, 1, 6000), 2) @ shape["line"]) * shape["height"]


slopes = jax.jit(jax.jacrev(curve))({"line": jnp.ones(2), "height": 1.0})  # ! jacobian-mode: which is 3 here
jax.block_until_ready(slopes)

# The advice, followed:
# - jacrev
# + jacfwd
