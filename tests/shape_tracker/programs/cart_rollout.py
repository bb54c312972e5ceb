"""A scan carry entry starts as a scalar but picks up shape (1,) from a length-one slice in the
body.
"""

import jax
import jax.numpy as jnp


def tick(carry, push):
    state, score = carry
    state = state + 0.1 * jnp.array([state[1], push])
    drift = state[:1]  # origin
    score = score - drift**2
    return (state, score), None


start = (jnp.array([0.5, 0.0]), jnp.array(0.0))
pushes = jnp.linspace(-1.0, 1.0, 8)
(state, score), _ = jax.lax.scan(tick, start, pushes)  # fails
print(state, score)
