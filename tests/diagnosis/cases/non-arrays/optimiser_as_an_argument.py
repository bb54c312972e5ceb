import jax
import jax.numpy as jnp
import optax


@jax.jit  # ! non-array-argument
def step(params, opt_state, tx, x):
    return params


tx = optax.sgd(0.1)
p = jnp.ones(2)
step(p, tx.init(p), tx, p)
