# ! gets: static_argnames=("verbose", "k"),  # only for the log
# ! gets: jnp.mean(points, axis=0, where=in_members)
from functools import partial

import jax
import jax.numpy as jnp


@partial(
    jax.jit,
    static_argnames=["verbose"],  # only for the log
)
def centre(points, labels, k, verbose=False):
    members = points[labels == 1]
    return jnp.zeros(k) + members.mean(axis=0)


K = 2
points = jnp.array([[0.0, 9.0], [1.0, 2.0], [3.0, 4.0]])
assert centre(points, jnp.array([0, 1, 1]), K).tolist() == [2, 3]
