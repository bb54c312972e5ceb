import jax
import jax.numpy as jnp

MOVES = [jnp.sin, jnp.cos]
jax.jit(lambda i, x: MOVES[i](x))(0, 1.0)  # ! python-container: lax.switch  # ! cure: jax.jit(lambda i, x: jax.lax.switch(i, MOVES, x))(0, 1.0)
