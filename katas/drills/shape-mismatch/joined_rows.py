"""Arrays are joined along their first axis, so the others must agree. Here they are 3 and 2."""

import jax
import jax.numpy as jnp


@jax.jit
def history(old, new):
    latest = new[:, :2]
    return jnp.concatenate([old, latest])


print(history(jnp.ones((4, 3)), jnp.ones((1, 3))))
